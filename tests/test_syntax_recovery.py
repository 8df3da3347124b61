"""What parses, and how little a parse error takes with it."""

import pytest

from investigator.syntax import ir
from investigator.syntax.parser import ParsedFile

DIALECT = [
    'extern "C" __global__ __aicore__ void k(__gm__ uint8_t* x) { f<T><<<g, 0, s>>>(x); }',
    "__global__ __mix__(1, 2) void k() {}",
    "__simd_vf__ inline void f(__ubuf__ float* const __restrict p) {}",
    "using T = std::tuple<__gm__ half*, const __cbuf__ T*>;",
    "void f() { k.template operator()<1>(x); operator()(y); }",
    "void f(P p = {}) { auto a = typename T::U{}; auto b = decltype(g()){}; }",
    "template <class T, enable_if_t<V<T>>* = nullptr> void f();",
    "struct A { constexpr friend bool operator==(A, A) { return true; } };",
    "struct A : decltype(f()) {};",
    "void f() { int a[] = {(v[I] = false, 0)...}; P p{.a{1}}; }",
    "void f() { Run<K<B::M<S<N>>>>(); x = a >> b; x >>= 1; }",
    "void f() { if (auto x = g(); x > 0) [[likely]] { h(); } }",
    'struct [[deprecated("use B (new)")]] A { [[nodiscard]] int f() const noexcept; };',
    "struct A { uint32_t low : 4, high : 4; uint32_t : 0; };",
    "template <template <class...> class T, auto... V> struct A<T<C<V>...>> {};",
    "template class A<int>; extern template class A<float>;",
    "using F = void (*)(int); using R = int (&)[2];",
    pytest.param("using M = int A::*;", marks=pytest.mark.xfail(strict=True, reason="known gap: pointers to members")),
    "void f() { for (auto& [a, b] : m) { p->~T(); ::new (p) T(); delete[] q; } }",
    'void f() { asm volatile("nop" ::: "memory"); }',
    "template <class T> A(T) -> A<T>;",
    "namespace A::B { inline namespace V1 { enum class E : uint8_t { X = 1 << 2, }; } }",
]


@pytest.mark.parametrize("text", DIALECT)
def test_parses_cleanly(text):
    assert ParsedFile("a.h", text).unparsed == []


def names(declarations):
    return [d.name for d in declarations if not isinstance(d, ir.Unparsed)]


@pytest.mark.parametrize(
    "bad",
    [
        "int @ x;",
        "using X = <;",
        "struct Bad : @ { int x; };",
        "template <class T struct Bad {};",
        "void f(int, { g(); }",
        "int x = (1;",
        "UNDEFINED_MACRO(a, int)",
    ],
)
def test_a_bad_declaration_hides_nothing_after_it(bad):
    parsed = ParsedFile("a.h", f"namespace N {{\nstruct Before {{}};\n{bad}\nstruct Next {{}};\nstruct After {{}};\n}}")
    found = parsed.declarations[0].declarations
    assert names(found)[0] == "Before"
    assert (names(found)[-1], found[-1].site.line) == ("After", 5)
    assert [item.site.line for item in parsed.unparsed] == [3]
    assert not parsed.is_damaged


def test_a_bad_statement_costs_only_itself():
    parsed = ParsedFile("a.h", "struct A {\nvoid f() {\nif (x) {\n@;\n}\n}\nint after;\n};")
    assert names(parsed.declarations[0].members) == ["f", "after"]
    assert [item.site.line for item in parsed.unparsed] == [4]


@pytest.mark.parametrize("text", ["namespace N { struct A {};", "struct A {}; }", "struct A { void f() { };"])
def test_unbalanced_braces_mark_the_file_as_damaged(text):
    assert ParsedFile("a.h", text).is_damaged
