"""However host code reaches a launch, it is found, or the survey says that launches may be missing."""

import pytest
from cpp import survey_of

PRELUDE = """
struct BlockMmad {};
namespace Kernel { template <class BlockMmad, int N> struct K {
    struct Params { unsigned p; };
    void operator()(const Params&) {}
}; }
template <int N> __global__ void entry(unsigned t) { Kernel::K<BlockMmad, N>{}({t}); }
template <int N> int Run(int x) { entry<N><<<1, 0, 0>>>(1); return 0; }
template <int N> struct Launcher {
    Launcher() {}
    Launcher(int x) { Run<N>(x); }
    static int Go(int x) { return Run<N>(x); }
    int operator()(int x) { return Run<N>(x); }
};
struct Task { virtual int Go() = 0; };
template <int N> struct Job : Task { int Go() override { return Run<N>(1); } };
void Queue(Task&);
"""


def surveyed(root, body, top=""):
    survey = survey_of(root, {"a.cpp": f"{PRELUDE}{top}\nint main(int c) {{ Run<0>(c); {body} }}"})
    (candidate,) = survey.candidates
    doubts = [item.reason for item in (*survey.unread, *candidate.unknowns) if "launches" in item.reason]
    return sorted(row.template_arguments[0] for row in candidate.instantiations), doubts


@pytest.mark.parametrize(
    "body",
    [
        "Launcher<1>::Go(c);",
        "new Launcher<1>(c);",
        "std::invoke(Launcher<1>{}, c);",
        "auto p = new Launcher<1>; (*p)(c);",
        "Task* task = new Job<1>{}; task->Go();",
        "Job<1> job; Queue(job);",
        "std::unique_ptr<Task> task = std::make_unique<Job<1>>();",
        "std::function<int(int)> f = Run<1>;",
        "std::map<int, int (*)(int)> table = {{1, &Run<1>}};",
        "std::map<int, std::function<int(int)>> table; table[1] = Run<1>;",
        "std::map<int, std::function<int(int)>> table; table.emplace(1, Launcher<1>::Go);",
        "static int (*table[])(int) = {Run<1>};",
        "using F = decltype(&Run<2>); F f = Run<1>;",
    ],
)
def test_the_launch_is_found(tmp_path, body):
    assert surveyed(tmp_path, body) == (["0", "1"], [])


@pytest.mark.parametrize(
    ("top", "body"),
    [
        ("static Launcher<1> early(1);", ""),
        ("void Log(int status = Run<1>(0));", "Log();"),
        ("void Log(int status = Run<1>(0)) {}", "Log();"),
        ("template <int N> int status = Run<N>(0);", "return status<1>;"),
        ("template <int N> struct Case { static inline int status = Run<N>(0); };", "return Case<1>::status;"),
        ("template <int N> struct C { static int s; }; template <int N> int C<N>::s = Run<N>(0);", "(void)C<1>::s;"),
        ("template struct Launcher<1>;\nextern template struct Launcher<2>;", ""),
    ],
)
def test_a_launch_outside_any_function_body_is_found(tmp_path, top, body):
    assert surveyed(tmp_path, body, top) == (["0", "1"], [])


@pytest.mark.parametrize(
    ("body", "found"),
    [
        ("return sizeof(status<1>);", ["0"]),
        ("decltype(status<1>) copy = 0;", ["0"]),
        ("return sizeof(status<1>) + status<1> + sizeof(status<2>);", ["0", "1"]),
    ],
)
def test_a_templates_variable_is_initialized_only_if_it_is_used(tmp_path, body, found):
    assert surveyed(tmp_path, body, "template <int N> int status = Run<N>(0);") == (found, [])


def test_a_method_that_nothing_calls_launches_nothing(tmp_path):
    assert surveyed(tmp_path, "Launcher<1> unused; auto p = new Launcher<2>;") == (["0"], [])


@pytest.mark.parametrize(
    "body",
    [
        "auto p = std::make_unique<Launcher<1>>(); (*p)(c);",
        "std::vector<Launcher<1>> all(2); all[0](c);",
        "std::async(Launcher<1>{}, c);",
        "int x = ({ Run<1>(c); });",
        "switch (c) { case 1: { case 2: Run<1>(c); } }",
    ],
)
def test_a_launch_that_is_not_followed_is_owned_up_to(tmp_path, body):
    found, doubts = surveyed(tmp_path, body)
    assert found == ["0"]
    assert doubts


OPTIONS = """
struct ByReference { int& held; void Parse(); };
struct ByAddress { int* held; void Parse(); void Add(int* at) { held = at; } };
"""


@pytest.mark.parametrize(
    ("setting", "is_refused"),
    [
        ('printf("%d", mode); std::vector<int> all; all.resize(mode);', True),
        ("ByReference{mode}.Parse();", False),
        ("ByAddress{&mode}.Parse();", False),
        ("ByAddress option; option.Add(&mode); mode = 0; option.Parse();", False),
        ("ByAddress table[] = {{&mode}}; getopt_long(c, table);", False),
        ("int* at = &mode; fill(&at);", False),
        ("std::istringstream(text) >> mode;", False),
        ("auto stream = std::istringstream(text); stream >> mode;", False),
        ('cli::App app; app.add_option("mode", mode);', False),
        ("if (!cli::Parse(text, mode)) { return 1; }", False),
        ("std::thread worker([&] { mode = 1; });", False),
        ('std::string s = text; if (s != "a") { return 1; } std::getline(std::cin, s); mode = s == "b";', False),
    ],
)
def test_a_launch_is_refused_only_if_nothing_can_set_its_condition(tmp_path, setting, is_refused):
    main = f"int main(int c, char* text) {{ int mode = 0; {setting} if (mode) {{ Run<1>(c); }} }}"
    (candidate,) = survey_of(tmp_path, {"a.cpp": PRELUDE + OPTIONS + main}).candidates
    assert [row.refused_at is not None for row in candidate.instantiations] == [is_refused]
