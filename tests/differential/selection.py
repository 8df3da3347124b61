"""Policies, rival specializations, overloads and constant expressions.

A type is a tuple (template, arguments...) or a plain spelling. A rival's pattern is a type with some
parts replaced by parameters; most come from the real arguments, so that several rivals match.
"""

SCALARS = ("int8_t", "uint16_t", "int32_t", "uint32_t", "int64_t", "float", "bool")
TAGS = ("Tag0", "Tag1", "Tag2", "Tag3")
BODY = "{ static constexpr int ID = __LINE__; %s};"
KERNEL_BODY = "using Params = Given; void operator()(const Params&) {} "


def spell(of):
    if not isinstance(of, tuple):
        return str(of).lower() if isinstance(of, bool) else str(of)
    head, *arguments = of
    return head % spell(arguments[0]) if "%" in head else f"{head}<{', '.join(map(spell, arguments))}>"


class Writer:
    def __init__(self, random, lines):
        self.random, self.lines = random, lines

    def pick(self, *options):
        return self.random.choice(options)

    def chance(self, percent):
        return self.random.randrange(100) >= 100 - percent

    def declare_vocabulary(self):
        pick = self.pick
        for index, tag in enumerate(TAGS):
            base = f" : {pick(*TAGS[:index])}" if index and self.chance(50) else ""
            self.lines.append(f"struct {tag}{base} {{ {pick('', f'using T = {pick(*SCALARS)}; ')}}};")
        schedule = "using ScheduleType = Tag; static constexpr int stages = N; "
        self.lines += [
            f"template <class T_, class U = {pick('T_', 'void', 'T_*')}> struct Box {{ using T = T_; }};",
            f"template <int N = {pick(1, 2)}, class Tag = {pick(*TAGS)}> struct Staged {BODY % schedule}",
            f"template <class Tag, bool ON = {pick('true', 'false')}, int N = ON + 1> struct Flagged {BODY % schedule}",
            f"struct Derived : Staged<3> {BODY % pick('', 'using ScheduleType = Tag1; ')}",
            f"template <class T> using Pair = std::tuple<T, {pick('T', 'float')}>;",
            f"typedef {pick(*SCALARS, *TAGS)} Named;",
            "enum class Mode : uint8_t { OFF, ON = 3, AUTO };",
            "template <class T, class... Ts> constexpr bool ONE_OF = (std::is_same_v<T, Ts> || ...);",
            "template <class T, class = void> struct HasT : std::false_type {};",
            "template <class T> struct HasT<T, std::void_t<typename T::T>> : std::true_type {};",
            "template <class T> constexpr int Width() "
            "{ if constexpr (std::is_integral_v<T>) { return sizeof(T) * 8; } else { return 0; } }",
            "constexpr int64_t Up(int64_t a, int64_t b) { int64_t r = 0; while (r < a) { r += b; } return r; }",
        ]

    def type(self, depth=2):
        kind = self.random.randrange(9 if depth else 3)
        if kind < 3:
            return self.pick(*(SCALARS, TAGS, ("Named", *SCALARS[:2]))[kind])
        if kind < 5:
            return ("std::tuple", *(self.type(depth - 1) for _ in range(self.random.randint(1, 3))))
        if kind == 5:
            return (self.pick("%s*", "%s const*"), self.type(depth - 1))
        if kind == 6:
            return ("%s const", self.type(0))
        return (self.pick("Box", "Pair"), self.type(depth - 1))

    def policy(self):
        tag, count = self.pick(*TAGS), self.pick(1, 2, 3)
        return self.pick(
            ("Staged", count, tag), ("Staged", count), ("Flagged", tag, self.chance(50)), ("Flagged", tag), "Derived"
        )

    def pattern(self, of, parameters, seen):
        """`of`, with some parts made parameters. `parameters` gets each new name and its kind."""
        if self.chance(35 if isinstance(of, tuple) else 60):
            kind = "bool" if isinstance(of, bool) else "int" if isinstance(of, int) else "class"
            key = (kind, of if self.chance(85) else None)
            if key not in seen or self.chance(30):
                seen[key] = f"P{len(parameters)}"
                parameters[seen[key]] = kind
            return seen[key]
        if not isinstance(of, tuple):
            return of
        head, *arguments = of
        keep = self.random.randint(0, len(arguments)) if head == "std::tuple" and self.chance(30) else None
        parts = [self.pattern(argument, parameters, seen) for argument in arguments[:keep]]
        if keep is not None:
            parts.append(f"P{len(parameters)}...")
            parameters[parts[-1][:-3]] = "class..."
        return (head, *parts)

    def condition(self, parameters, depth=2):
        if depth and self.chance(35):
            left, right = (self.condition(parameters, depth - 1) for _ in range(2))
            return self.pick(f"({left} && {right})", f"({left} || {right})", f"!({left})", f"{left} && {right}")
        name, kind = self.pick(*parameters.items())
        other, tag = spell(self.type(1)), self.pick(*TAGS)
        if kind == "class...":
            return self.pick(f"sizeof...({name}) == 1", f"ONE_OF<{other}, {name}...>", f"(HasT<{name}>::value && ...)")
        if kind != "class":
            return self.pick(f"({name} > 1)", f"{name} % 2 == 0", f"{name} != 2", f"({name} < 3)")
        return self.pick(
            f"std::is_same_v<{name}, {other}>",
            f"!std::is_same<{name}, {other}>::value",
            f"std::is_base_of_v<{tag}, {name}>",
            f"std::is_same_v<typename {name}::ScheduleType, {tag}>",
            f"std::is_base_of<{tag}, typename {name}::DispatchPolicy::ScheduleType>::value",
            f"({name}::stages >= 2)",
            f"ONE_OF<std::remove_cv_t<{name}>, float, int8_t, {tag}>",
            f"HasT<{name}>::value",
            f"(Width<{name}>() > 8)",
            f"std::{self.pick('is_integral', 'is_pointer', 'is_const', 'is_class', 'is_unsigned')}_v<{name}>",
        )

    def rivals(self, name, arguments, other_arguments, body):
        heads = set()
        for _ in range(self.random.randint(1, 4)):
            parameters, seen = {}, {}
            source = arguments if self.chance(65) else other_arguments()
            written = [spell(self.pattern(argument, parameters, seen)) for argument in source]
            is_primary = written == list(parameters) and len(written) == len(parameters)
            if parameters and (is_primary or self.chance(50)):
                condition = self.condition(parameters)
                written.append(self.pick("std::enable_if_t<%s>", "typename std::enable_if<%s>::type") % condition)
            head = ", ".join(f"{kind} {parameter}" for parameter, kind in parameters.items())
            line = f"template <{head}> struct {name}<{', '.join(written)}> {BODY % body(written)}"
            if line not in heads:
                heads.add(line)
                self.lines.append(line)

    def assemble(self):
        """Define `K`, a kernel type, and give the type in each of its roles."""
        lines, policy = self.lines, self.policy()
        given = [policy, self.type(), self.type()]
        default = self.pick("A", "float", "Box<A>")
        lines.append(
            f"template <class P, class A, class B = {default}, class = void> struct BlockMmad "
            + BODY % "using DispatchPolicy = P; "
        )
        self.rivals(
            "BlockMmad",
            given,
            lambda: [self.pick(policy, self.policy()), self.pick(given[1], self.type()), self.type()],
            lambda written: f"using DispatchPolicy = {written[0]}; ",
        )
        mmad = ("BlockMmad", *given[: self.pick(3, 3, 2)])
        lines += [f"struct Block{job}{i} {BODY % ''}" for job in ("Epilogue", "Scheduler") for i in range(2)]
        lines.append(f"using Mm = {spell(mmad)};")
        lines.append(
            f"template <class S, class M, class E, class R, class = void> struct GemmUniversal {BODY % KERNEL_BODY}"
        )
        slots = [self.type(1), mmad, "BlockEpilogue0", "BlockScheduler0"]
        self.rivals(
            "GemmUniversal", slots, lambda: [self.type(1), mmad, "BlockEpilogue1", slots[3]], lambda _: KERNEL_BODY
        )
        lines.append(
            "template <class M> using Scheduler = std::conditional_t<"
            f"{self.pick('(M::DispatchPolicy::stages > 1)', 'HasT<typename M::DispatchPolicy::ScheduleType>::value')}, "
            "BlockScheduler0, BlockScheduler1>;"
        )
        lines.append(f"using K = GemmUniversal<{spell(slots[0])}, Mm, BlockEpilogue0, Scheduler<Mm>>;")
        return {
            "block_mmad": "Mm",
            "policy_and_specialization": spell(policy),
            "block_scheduler": "Scheduler<Mm>",
            "kernel_specialization": "K",
        }

    def overloaded_calls(self):
        plain = [*SCALARS, *TAGS, "Tag0&", "const Tag0&", "Tag1&&", "const Tag0*", "Tag1*", "Mode", "double", "..."]
        generic = ["T", "T&", "const T&", "T&&", "T*", "const T*", "Box<T>", "const std::tuple<T, float>&", "Pair<T>"]
        options = [("", p) for p in plain] + [("template <class T> ", p) for p in generic]
        options += [
            ("template <class... Ts> ", "std::tuple<Ts...>"),
            ("template <class... Ts> ", "Ts..."),
            ("template <int N, class Tag> ", "const Staged<N, Tag>&"),
            (f"template <class T, std::enable_if_t<{self.condition({'T': 'class'}, 1)}, int> = 0> ", "T"),
            ("", f"{self.pick(*TAGS)}, int = 0"),
        ]
        for head, parameter in self.random.sample(options, 7):
            self.lines.append(f"{head}std::integral_constant<int, {len(self.lines) + 1}> Pick({parameter});")
        arguments = [self.pick(spell(self.type(1)), spell(self.policy()), "Mode", *TAGS) for _ in range(4)]
        forms = ("%s", "%s&", "%s const&", "%s*")
        return [f"decltype(Pick(std::declval<{self.pick(*forms) % argument}>()))::value" for argument in arguments]

    def number(self, depth=3):
        if not depth or self.chance(20):
            return self.pick("7", "3u", "300", "(-5)", "2UL", "0x10", "true", "sizeof(Named)", "Derived::stages", "'a'")
        a, b = self.number(depth - 1), self.number(depth - 1)
        return self.pick(
            f"({a} {self.pick('+', '-', '*', '/', '%', '&', '|', '^', '<', '>=', '==')} {b})",
            f"{a} {self.pick('+', '-', '*')} {b}",
            f"({a} {self.pick('<<', '>>')} 2)",
            f"({a} ? {b} : static_cast<int>(Mode::AUTO))",
            f"static_cast<{self.pick(*SCALARS[:5])}>({a})",
            f"({self.pick(*SCALARS[:5])})({a})",
            f"(Derived::stages) {self.pick('+', '-', '*', '&')} {a} {self.pick('*', '-', '==')} {b}",
            f"Up({a} & 15, 4)",
            f"({self.pick('~', '!', '-')} {a})",
        )

    def constants(self):
        return [self.number(), self.number(), f"sizeof(decltype({self.number(2)}))"]
