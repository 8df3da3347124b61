// Runs the kernel `Probe` that a case has defined. The mark is a macro, so that this file is no entry by itself.
ENTRY void entry() { Run<Blaze::Gemm::Kernel::Probe<Mmad>>(); }
