# A brief: what your operator needs from Blaze. Every key is optional, and letter case does not matter.
# Replace the example values, then run: investigate --brief THIS_FILE

request_summary: FP16 matmul with no bias
project_contract_id:            # your own name for this version of the request

target_chip:                    # such as Ascend950; it sets the architecture
npu_arch:                       # such as dav-3510; needed only for a chip that is not known
cann_version:

requirements:
  - id: R1
    text: FP16 matmul with no bias

# One instantiation must meet a whole partition. Write one for each case that you need.
# A key left empty is not asked.
demand_partitions:
  - id: P1
    requirement_ids: [R1]
    topology: basic             # basic, batch, grouped; a list asks for all at once
    numeric: plain              # plain, quantized, mx
    dtype: {a: half, b: half}   # for a, b, c, bias: FP16, BF16, FP32, INT8, fp8_e4m3fn_t, ...
    layout:                     # for a, b, c: nd or nz, as in {a: nd, b: nz}
    transpose:                  # for a, b, as in {a: false, b: true}
    bias: false
    shape:                      # conditions on m, n, k and batch, as in ["k % 64 == 0"]
    extra_operands:             # as in [per_token_scale]
    prologue:                   # work before the matmul, or none
    epilogue:                   # work after the matmul, as in [gelu], or none

# Free text, recorded in the report.
math_contract:                  # as in "C = A @ B, accumulated in FP32"
tensor_roles_and_extra_io:
runtime_compile_time_axes:      # what varies, and when it is decided
out_of_scope:

hard_constraint_manifest:
#  - {id: C1, text: "no workspace", requirement_ids: [R1]}

required_source_questions:
#  - {id: Q1, text: "How is a tail in K handled?", requirement_ids: [R1]}

# The design step may ask once per report for more facts. It names no scenario or route.
supplement_scope:
#  requested_by: design
#  attempt: 1
#  affected_requirement_ids: [R1]
#  semantic_questions: ["Is the output final when the kernel returns?"]
#  required_blaze_source_frontier: [include/blaze/gemm/kernel]
#  why_decision_is_blocked: The output's lifecycle is open.
