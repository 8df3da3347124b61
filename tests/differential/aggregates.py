"""Params structs and the code that fills them, and TilingData structs to lay out.

Source `t.f<i>` is given bit i, and constants lie above those bits, so a leaf's value names its sources.
"""

import itertools

SOURCES = 12
NAMES = ("m", "n", "k", "baseM", "baseN", "step", "mL0", "kL1")
WIDE = ("uint32_t", "int64_t", "uint64_t")


class _Struct:
    def __init__(self, name, base, fields, order):
        self.name, self.base, self.fields = name, base, fields  # a field is (name, struct or None, length or 0)
        self.order = order  # the fields that a constructor's parameters go to; None for an aggregate

    def leaves(self):
        found = self.base.leaves() if self.base else []
        for name, inner, length in self.fields:
            for path in [f"{name}[{i}]" for i in range(length)] or [name]:
                found += [f"{path}.{leaf}" for leaf in inner.leaves()] if inner else [path]
        return found


def _constant(random):
    return f"{random.randint(1, 9) << SOURCES}u"


def _value(random):
    a, b = (f"t.f{random.randrange(SOURCES)}" for _ in range(2))
    forms = (a, a, a, f"static_cast<uint32_t>({a})", f"({a} | {b})", _constant(random), f"Second({a}, {b})", "local")
    return random.choice(forms)


def _declare(random, lines, name, earlier):
    base = random.choice(earlier) if earlier and random.randrange(5) == 4 else None
    taken = {leaf.partition(".")[0].partition("[")[0] for leaf in base.leaves()} if base else set()
    fields, text = [], ""
    for field in [n for n in random.sample(NAMES, random.randint(2, 4)) if n not in taken]:
        inner = random.choice(earlier) if earlier and random.randrange(3) == 2 else None
        length = 2 if random.randrange(7) == 6 else 0
        default = ""
        if not inner and not length and random.randrange(4) == 3:
            default = random.choice((" = %s", "{%s}")) % _constant(random)
        fields.append((field, inner, length))
        text += f"{inner.name if inner else random.choice(WIDE)} {field}{f'[{length}]' if length else ''}{default}; "
        text += random.choice(("", "", f"static constexpr int {field}Max = 1; ", f"using {field}Type = int; "))
    order = None
    if not base and not any(inner or length for _, inner, length in fields) and random.randrange(4) == 3:
        order = random.sample([field for field, _, _ in fields], len(fields))
        parameters = ", ".join(f"uint32_t {field} = {_constant(random)}" for field, _, _ in fields)
        given = ", ".join(f"{to}({field})" for to, (field, _, _) in zip(order, fields, strict=True))
        text += f"constexpr {name}({parameters}) : {given} {{}} "
    lines.append(f"struct {name}{f' : {base.name}' if base else ''} {{ {text}}};")
    return _Struct(name, base, fields, order)


def _items(random, struct, is_whole=False):
    """The initializers of a struct. Where its braces are left out, it must take them all."""
    if struct.order:
        return [_value(random) for _ in struct.order[: random.randint(0, len(struct.order))]]
    parts = [(struct.base, 0)] * bool(struct.base) + [(inner, length) for _, inner, length in struct.fields]
    if not is_whole and random.randrange(3) == 2:
        parts = parts[: random.randint(0, len(parts))]
    items = []
    for inner, length in parts:
        if length:
            elements = [_braces(random, inner) if inner else _value(random) for _ in range(length)]
            items.append(f"{{{', '.join(elements[: random.randint(0, length)])}}}")
        elif inner is None:
            items.append(_value(random))
        else:
            elided = _items(random, inner, True) if not inner.order and random.randrange(3) == 2 else ["{"]
            is_elided = elided and not elided[0].startswith("{")
            items += elided if is_elided else [random.choice(("", inner.name)) + _braces(random, inner)]
    return items


def _braces(random, struct):
    return f"{{{', '.join(_items(random, struct))}}}"


def write_params(random, lines):
    """Define `Given` and `Make(t)`, which fills one; return its leaves."""
    structs = []
    for name in [*(f"Part{i}" for i in range(random.randint(1, 3))), "Given"]:
        structs.append(_declare(random, lines, name, [s for s in structs if len(s.leaves()) <= 8]))
    given = structs[-1]
    leaves = given.leaves()
    parts = [(name, inner) for name, inner, length in given.fields if inner and not length]
    lines += [
        f"struct Source {{ uint32_t {', '.join(f'f{i}' for i in range(SOURCES))}; }};",
        "constexpr uint32_t Second(uint32_t, uint32_t b) { return b; }",
        "template <class T> constexpr void Set(T& to, uint32_t from) { to = from; }",
        "template <class T> constexpr void Set(T* to, uint32_t from) { *to |= from; }",
        "template <class T> constexpr void Lose(T to, uint32_t from) { to = from; }",
        "constexpr Given Make(const Source& t) {",
        f"uint32_t local = t.f{random.randrange(SOURCES)};",
        f"Given p{random.choice(('', ' = '))}{_braces(random, given)};",
    ]
    for _ in range(random.randint(0, 6)):
        leaf, other, value = random.choice(leaves), random.choice(leaves), _value(random)
        forms = [
            f"p.{leaf} = {value};",
            f"p.{leaf} |= {value};",
            f"p.{leaf} = p.{other};",
            f"local = {value};",
            f"Set({random.choice(('', '&'))}p.{leaf}, {value});",
            f"Lose(p.{leaf}, {value});",
            f"{{ auto{random.choice(('', '&', '&&'))} q = p; q.{leaf} = {value}; p.{other} = q.{leaf}; }}",
            f"{{ auto* q = &p; q->{leaf} = {value}; }}",
            f"[{random.choice('&=')}]() mutable {{ p.{leaf} = {value}; }}();",
            f"if constexpr (sizeof(Named) > 2) {{ p.{leaf} = {value}; }} else {{ p.{other} = {value}; }}",
            f"{{ Given old = p; p.{leaf} = {value}; p.{other} = old.{leaf}; }}",
        ]
        forms += [f"p.{name} = {random.choice(('', inner.name))}{_braces(random, inner)};" for name, inner in parts]
        lines.append(random.choice(forms))
    lines += ["return p;", "}"]
    return leaves


def write_tiling(random, lines):
    """Define `Laid` under some packing; return the paths of its fields."""
    scalars = ("uint8_t", "bool", "uint16_t", "uint32_t", "uint64_t", "float", "double", "Mode", "uint8_t*")
    paths, numbers = {}, itertools.count()
    for name in [*(f"Block{i}" for i in range(random.randint(0, 2))), "Laid"]:
        base = random.choice(list(paths)) if paths and random.randrange(3) == 2 else None
        own, text = list(paths.get(base, ())), ""
        before = random.choice(("",) * 4 + ("alignas(8) ", "alignas(64) ", "__attribute__((packed)) "))
        after = random.choice(("",) * 6 + (" __attribute__((packed))", " __attribute__((aligned(16)))"))
        nested = () if "packed" in before + after else paths  # g++ and clang pack a non-POD field differently
        for _ in range(random.randint(1, 4)):
            of, field = random.choice((*scalars, *nested)), f"f{next(numbers)}"
            aligned = random.choice(("",) * 6 + ("alignas(16) ", "alignas(32) "))
            suffix = random.choice(("", "", "", "[3]", "{}"))
            text += f"{aligned}{of} {field}{suffix}; "
            own += [field, *(f"{field}.{inner}" for inner in paths.get(of, ()) if suffix != "[3]")]
        pack = random.choice((0, 0, 1, 2, 4, 8))
        push, pop = random.choice((("push, %d", "pop"), ("%d", "")))
        lines += [f"#pragma pack({push % pack})"] * bool(pack)
        lines.append(f"struct {before}{name}{f' : {base}' if base else ''} {{ {text}}}{after};")
        lines += [f"#pragma pack({pop})"] * bool(pack)
        paths[name] = own
    return paths["Laid"]
