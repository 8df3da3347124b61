from tiny_matmul import TENSOR_API, line_of, tiny


def call_at(candidate, mark):
    (call,) = [call for call in candidate.api_calls if call.site.line == line_of(mark)]
    return call


def test_a_copy_reaches_the_row_for_its_layouts(tmp_path):
    candidate = tiny(tmp_path, has_api=True, b="GM(In, params.p, Nz, k, n)")
    a, b = call_at(candidate, "a"), call_at(candidate, "b")
    assert (a.status, a.effect, a.arguments) == ("routed", "GM -> L1", "dst: L1 NZ half; src: GM ND half")
    assert a.overload_site.line == line_of("copy", TENSOR_API)
    assert (a.routing_site.line, b.routing_site.line) == (line_of("nd", TENSOR_API), line_of("same", TENSOR_API))
    assert a.routing.endswith("-> to_fractal")
    assert {call.status for call in candidate.api_calls} == {"routed"}


def test_a_default_that_does_not_fail_is_a_route(tmp_path):
    call = call_at(tiny(tmp_path, has_api=True), "mmad")
    assert (call.status, call.effect) == ("routed", "L0A x L0B -> L0C")
    assert call.routing_site.line == line_of("move", TENSOR_API)


def test_the_failing_default_is_a_rejection(tmp_path):
    candidate = tiny(tmp_path, has_api=True, a="GM(In, params.q, Dn, m, k)")
    call = call_at(candidate, "a")
    assert (call.status, call.routing_site.line) == ("rejected", line_of("default", TENSOR_API))
    (limit,) = [limit for limit in candidate.limits if limit.kind == "routing"]
    assert limit.classification == "explicit_rejection"
    assert limit.statement.endswith("no such format")


def test_an_undecided_layout_is_not_a_rejection(tmp_path):
    candidate = tiny(tmp_path, has_api=True, a="GM(In, params.q, AscendC::GetPattern<In>, m, k)")
    call = call_at(candidate, "a")
    assert (call.status, call.routing_site) == ("unknown", None)
    assert not [limit for limit in candidate.limits if limit.kind == "routing"]


def test_the_checkout_s_own_operation_reaches_its_traits(tmp_path):
    top = """struct Own { template <class... Ts> static void run(const Ts&...) {} };
             template <> struct asc::te::copy_traits<Own> { using type = Own; };"""
    candidate = tiny(tmp_path, has_api=True, top=top, before="te::copy(te::make_copy(Own{}), l0a, l1a);")
    (call,) = [call for call in candidate.api_calls if call.operation == "Own"]
    assert (call.status, call.routing_site.path) == ("routed", "examples/tiny.cpp")


def test_a_cube_copy_on_the_vector_core_has_no_route(tmp_path):
    vector = "COPY(copy_gm_to_l1, ON(l1, In, 0, Nz, m, k), GM(In, params.q, Nd, m, k));"
    (call,) = [call for call in tiny(tmp_path, has_api=True, vector=vector).api_calls if call.status != "routed"]
    assert "on the AIV core" in call.reason


def test_an_absent_api_is_said_once(tmp_path):
    candidate = tiny(tmp_path)
    assert len(candidate.api_calls) == 6
    assert {(call.status, call.routing_site) for call in candidate.api_calls} == {("unknown", None)}
    (unknown,) = [unknown for unknown in candidate.unknowns if unknown.question == "api_routing"]
    assert "submodule" in unknown.reason


def test_the_old_spelling_is_read_too(tmp_path):
    before = """Te::Copy(Te::MakeCopy(Te::CopyGM2L1{}),
        Te::MakeTensor(Te::MakeMemPtr<Te::Location::L1, float>(64), Te::MakeFrameLayout<Te::ZNLayoutPtn>(m, k)),
        Te::MakeTensor(Te::MakeMemPtr<Te::Location::GM>((__gm__ float*)params.s),
                       Te::FrameLayoutFormat<Te::DNExtLayoutPtn>{}(m, k)));"""
    (call,) = [call for call in tiny(tmp_path, before=before).api_calls if call.api.endswith("Copy")]
    assert (call.effect, call.arguments) == ("GM -> L1", "dst: L1 ZN float; src: GM DN float")
