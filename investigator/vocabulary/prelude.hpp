// The usual meaning of the SDK's and the standard library's names. Every file is read after this one.
// Traits that end in _v or _t, and functions with no parameters here, are built into the evaluator.

#define __cplusplus 201703L
#define NULL nullptr
#define GM_ADDR __gm__ uint8_t*
#define ASCEND_IS_AIC (__core_test__ == ::AscendC::AIC)
#define ASCEND_IS_AIV (__core_test__ == ::AscendC::AIV)
#define ASCEND_IS_NOT_AIC (__core_test__ != ::AscendC::AIC)
#define ASCEND_IS_NOT_AIV (__core_test__ != ::AscendC::AIV)
#define ASC_IS_AIC ASCEND_IS_AIC
#define ASC_IS_AIV ASCEND_IS_AIV
#define __VEC_SCOPE__
#define TILING_KEY_IS(key) (::AscendC::TilingKey() == (key))
#define ASCENDC_TPL_ARGS_DECL(...)
#define ASCENDC_TPL_SEL(...)
#define LAUNCH_BOUND(threads)

#define REGISTER_TILING_DEFAULT(type) using __default_tiling = type
#define GET_TILING_DATA(name, pointer) GET_TILING_DATA_WITH_STRUCT(__default_tiling, name, pointer)
#define GET_TILING_DATA_WITH_STRUCT(type, name, pointer) auto name = *reinterpret_cast<type*>(pointer)
#define GET_TILING_DATA_PTR_WITH_STRUCT(type, name, pointer) type* name = reinterpret_cast<type*>(pointer)
#define GET_TILING_DATA_MEMBER(type, member, name, pointer) GET_TILING_DATA_WITH_STRUCT(decltype(type::member), name, pointer + 1)
#define ICPU_RUN_KF(entry, blocks, ...) ::__launch(entry, blocks, ##__VA_ARGS__)
#define ASCENDC_ASSERT(condition, ...) assert(condition)
#define ASCENDC_DEBUG_ASSERT(condition, ...) assert(condition)

#define TEST(suite, name) void suite##_##name##_Test()
#define TEST_F(suite, name) struct suite##_##name##_Test : suite { void TestBody(); }; void suite##_##name##_Test::TestBody()
#define TEST_P(suite, name) TEST_F(suite, name)
#define INSTANTIATE_TEST_SUITE_P(...)
#define INSTANTIATE_TEST_CASE_P(...)
#define TYPED_TEST_SUITE(suite, types, ...) using suite##_Types_ = types
#define TYPED_TEST_CASE TYPED_TEST_SUITE
#define __TYPED_CASE(suite, name) \
    template <class TypeParam> struct suite##_##name##_Test : suite<TypeParam> { \
        using TestFixture = suite<TypeParam>; void TestBody(); };
#define __TYPED_BODY(suite, name) template <class TypeParam> void suite##_##name##_Test<TypeParam>::TestBody()
#define TYPED_TEST(suite, name) __TYPED_CASE(suite, name) \
    void suite##_##name##_Run() { ::testing::RunTyped<suite##_##name##_Test>(suite##_Types_{}); } __TYPED_BODY(suite, name)
#define TYPED_TEST_SUITE_P(suite)
#define TYPED_TEST_P(suite, name) __TYPED_CASE(suite, name) \
    struct name { template <class Ts> static void Run() { ::testing::RunTyped<suite##_##name##_Test>(Ts{}); } }; \
    __TYPED_BODY(suite, name)
#define REGISTER_TYPED_TEST_SUITE_P(suite, ...) using suite##_Cases_ = ::testing::Types<__VA_ARGS__>
#define INSTANTIATE_TYPED_TEST_SUITE_P(prefix, suite, types, ...) \
    void prefix##_##suite##_Run() { ::testing::RunCases<types>(suite##_Cases_{}); }
#define EXPECT_NO_THROW(...) { __VA_ARGS__; }
#define ASSERT_NO_THROW(...) { __VA_ARGS__; }
#define EXPECT_NO_FATAL_FAILURE(...) { __VA_ARGS__; }
#define ASSERT_NO_FATAL_FAILURE(...) { __VA_ARGS__; }

void __core_type(); void __launch(); void memcpy(); void memcpy_s(); void memset(); void memset_s();
constexpr int32_t g_coreType = __core_type();
constexpr int32_t __core_test__ = __core_type();
constexpr int32_t INT8_MAX = 127, UINT8_MAX = 255, INT16_MAX = 32767, UINT16_MAX = 65535, INT32_MAX = 2147483647;
constexpr uint32_t UINT32_MAX = 4294967295U;
constexpr int64_t INT64_MAX = 9223372036854775807L;
constexpr uint64_t UINT64_MAX = 18446744073709551615UL;

namespace testing {
struct Test {};
template <class... Ts> struct Types {};
template <template <class> class Case, class... Ts> void RunTyped(Types<Ts...>) { (Case<Ts>().TestBody(), ...); }
template <class Ts, class... Cases> void RunCases(Types<Cases...>) { (Cases::template Run<Ts>(), ...); }
template <template <class> class Case, class T> void RunTyped(T) { Case<T>().TestBody(); }
}

// The SDK has its own constant types, and only those have operators.
#define __PREDICATE(name) template <class... Ts> struct name : bool_constant<name##_v<Ts...>> {};
#define __CONSTANT_TYPES \
    template <class T, T V> struct integral_constant { \
        static constexpr T value = V; \
        using value_type = T; \
        using type = integral_constant; \
        constexpr operator T() const { return V; } \
        constexpr T operator()() const { return V; } \
    }; \
    template <bool B> using bool_constant = integral_constant<bool, B>; \
    using true_type = bool_constant<true>; \
    using false_type = bool_constant<false>; \
    template <class T, class = void> struct tuple_size; \
    template <class T> struct tuple_size<T, enable_if_t<is_tuple_v<T>>> : integral_constant<size_t, tuple_size_v<T>> {}; \
    template <class... Bs> struct conjunction : true_type {}; \
    template <class B> struct conjunction<B> : B {}; \
    template <class B, class... Bs> struct conjunction<B, Bs...> : conditional_t<bool(B::value), conjunction<Bs...>, B> {}; \
    template <class... Bs> struct disjunction : false_type {}; \
    template <class B> struct disjunction<B> : B {}; \
    template <class B, class... Bs> struct disjunction<B, Bs...> : conditional_t<bool(B::value), B, disjunction<Bs...>> {}; \
    template <class B> struct negation : bool_constant<!B::value> {}; \
    __PREDICATE(is_same) __PREDICATE(is_base_of) __PREDICATE(is_void) __PREDICATE(is_integral) __PREDICATE(is_floating_point) \
    __PREDICATE(is_arithmetic) __PREDICATE(is_pointer) __PREDICATE(is_reference) __PREDICATE(is_const) __PREDICATE(is_class) \
    __PREDICATE(is_enum) __PREDICATE(is_empty) __PREDICATE(is_signed) __PREDICATE(is_unsigned) __PREDICATE(is_array) \
    __PREDICATE(is_convertible) __PREDICATE(is_tuple) __PREDICATE(is_one_of)

namespace std {
__CONSTANT_TYPES
void get(); void make_tuple(); void move(); void forward(); void declval(); void min(); void max(); void memcpy();
void memset();
template <class... Ts> struct tuple {};
template <class... Ts> tuple<Ts&...> tie(Ts&... items) { return {items...}; }
template <class... Ts> tuple<Ts&&...> forward_as_tuple(Ts&&... items) { return {items...}; }
template <class T, class U> T exchange(T& held, U given) { T old = held; held = given; return old; }
template <class T> void swap(T& a, T& b) { T held = a; a = b; b = held; }
template <class A, class B> struct pair { A first; B second; };
template <class A, class B> constexpr pair<A, B> make_pair(A first, B second) { return {first, second}; }
struct __ignored { template <class T> constexpr void operator=(T&&) const {} };
constexpr __ignored ignore{};
template <class T> constexpr T* addressof(T& object) { return &object; }
template <class T> struct reference_wrapper {
    T* held;
    constexpr T& get() const { return *held; }
    constexpr operator T&() const { return *held; }
};
template <class T> constexpr reference_wrapper<T> ref(T& object) { return {&object}; }
template <class F, class... Ts> constexpr decltype(auto) invoke(F&& f, Ts&&... items) { return f(forward<Ts>(items)...); }
template <class T, T... Vs> struct integer_sequence { static constexpr size_t size() { return sizeof...(Vs); } };
template <size_t... Vs> using index_sequence = integer_sequence<size_t, Vs...>;
template <size_t N> using make_index_sequence = make_integer_sequence<size_t, N>;
template <class... Ts> using index_sequence_for = make_index_sequence<sizeof...(Ts)>;
template <class... Ts> using void_t = void;
template <class T, size_t N> struct array {
    T items[N];
    constexpr T& operator[](size_t i) { return items[i]; }
    constexpr const T& operator[](size_t i) const { return items[i]; }
    constexpr T& at(size_t i) { return items[i]; }
    constexpr const T& at(size_t i) const { return items[i]; }
    constexpr T* data() { return items; }
    constexpr const T* data() const { return items; }
    constexpr size_t size() const { return N; }
};
template <bool B, class T = void> struct enable_if { using type = enable_if_t<B, T>; };
template <bool B, class T, class F> struct conditional { using type = conditional_t<B, T, F>; };
template <size_t I, class T, class = void> struct tuple_element;
template <size_t I, class T> struct tuple_element<I, T, enable_if_t<is_tuple_v<T>>> { using type = tuple_element_t<I, T>; };
template <class T> struct type_identity { using type = T; };
template <class... Bs> constexpr bool conjunction_v = conjunction<Bs...>::value;
template <class... Bs> constexpr bool disjunction_v = disjunction<Bs...>::value;
template <class B> constexpr bool negation_v = !B::value;

#define __TRANSFORM(name) template <class T> struct name { using type = name##_t<T>; };
__TRANSFORM(remove_cv) __TRANSFORM(remove_const) __TRANSFORM(remove_reference) __TRANSFORM(remove_cvref)
__TRANSFORM(remove_pointer) __TRANSFORM(decay) __TRANSFORM(underlying_type) __TRANSFORM(add_pointer) __TRANSFORM(add_const)
}

#define __SHAPE_TYPE(name) template <class... Ts> using name = ::AscendC::Std::tuple<Ts...>;

namespace AscendC {
constexpr int32_t MIX = 0, AIC = 1, AIV = 2;
namespace Std {
using namespace ::std;
__CONSTANT_TYPES
void get(); void make_tuple();
template <class... Ts> struct tuple {};
template <size_t V> using Int = integral_constant<size_t, V>;
template <class T, class U> constexpr auto ceil_division(const T& a, const U& b) { return (a + b - Int<1>{}) / b; }
template <class T, class U> constexpr auto ceil_align(const T& a, const U& b) { return ceil_division(a, b) * b; }
template <auto V, class T> struct is_constant : false_type {};
template <auto V, class T, T W> struct is_constant<V, integral_constant<T, W>> : bool_constant<V == W> {};
}
template <class A, class B> struct IsSameType : Std::is_same<A, B> {};
template <class T, class... Ts> constexpr bool SupportType() { return ::std::is_one_of_v<T, Ts...>; }
__SHAPE_TYPE(Shape) __SHAPE_TYPE(Coord) __SHAPE_TYPE(Stride)
void MakeShape(); void MakeCoord(); void MakeStride();
namespace Te {
__SHAPE_TYPE(Shape) __SHAPE_TYPE(Coord) __SHAPE_TYPE(Stride)
template <class... Ts> using void_t = void;
void MakeShape(); void MakeCoord(); void MakeStride(); void Get();
}
}

namespace asc::te {
__SHAPE_TYPE(shape) __SHAPE_TYPE(coord) __SHAPE_TYPE(stride)
template <class... Ts> using void_t = void;
void make_shape(); void make_coord(); void make_stride(); void get();
}
