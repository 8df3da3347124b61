-- The ledger: everything that one investigation found, and what it concluded.
--
-- Each table and view has its description after the opening bracket, and each column after its
-- definition, on the same line. Tools read those comments, so keep that shape.
--
-- Paths are relative to the checkout. A column named `*_ids`, or described as JSON, holds a JSON
-- array or object: open it with json_each(). Empty text means "not settled by the source".
-- A missing row means "not found in the code read", never "does not exist".

PRAGMA application_id = 1112300101; -- "BLZE"
PRAGMA user_version = 1;            -- the format version

-- The run

CREATE TABLE run ( -- The one row that says how this investigation was made.
    metadata TEXT NOT NULL, -- JSON: section 0 of the export, with the source gate and the settings.
    brief TEXT NOT NULL,    -- JSON: the brief as understood, with its amendments.
    scope TEXT NOT NULL,    -- JSON: the expansion log and the supplement's history.
    audit TEXT NOT NULL     -- JSON: the computed checklist and its notes.
);

CREATE TABLE outputs ( -- The report and the export that were written with this ledger.
    name TEXT PRIMARY KEY, -- The file's name.
    digest TEXT NOT NULL,  -- BLAKE2b-128 of its text, to notice an edit by hand.
    replaced_digest TEXT   -- The same for the unedited file that it replaces, to notice an interrupted run.
) WITHOUT ROWID;

CREATE TABLE brief_file ( -- Where the brief was read, for a rerun. No row in a survey.
    path TEXT NOT NULL -- From the project root, even when it lies outside.
);

-- The checkout

CREATE TABLE files ( -- Each source file that was read or cited.
    path TEXT PRIMARY KEY,  -- Path within the checkout.
    digest TEXT NOT NULL,   -- BLAKE2b-128 of its bytes, to notice later edits.
    parsed_cleanly INTEGER  -- 1 with no syntax error, 0 with some, NULL when it was not parsed.
) WITHOUT ROWID;

CREATE TABLE unreached_files ( -- Each C++ file that no translation unit includes, and that is not in the catalog.
    path TEXT PRIMARY KEY, -- Path within the checkout.
    digest TEXT NOT NULL   -- As in `files`.
) WITHOUT ROWID;

CREATE TABLE includes ( -- Each resolved #include.
    path TEXT NOT NULL REFERENCES files (path),    -- The including file.
    included TEXT NOT NULL REFERENCES files (path) -- The file that it names.
);

CREATE TABLE evidence ( -- Each cited line.
    id TEXT PRIMARY KEY,                        -- Derived from the path and the line's text, so it survives moves.
    path TEXT NOT NULL REFERENCES files (path), -- The file.
    line INTEGER NOT NULL,                      -- The line in the file as saved, from 1.
    quoted_text TEXT NOT NULL,                  -- The line, without surrounding space.
    statement TEXT NOT NULL,                    -- What the line was first cited for.
    source_kind TEXT NOT NULL                   -- blaze_source, official_doc or example_or_ut.
);

CREATE TABLE unread ( -- Source that is missing or could not be read.
    kind TEXT NOT NULL,                       -- Such as sdk_header, submodule_header or unparsed_region.
    name TEXT NOT NULL,                       -- The include text, or the path.
    reason TEXT NOT NULL,                     -- Why it was not read.
    evidence_id TEXT REFERENCES evidence (id) -- Its first include, or the start of the region.
);

CREATE TABLE hidden_code ( -- Code behind a macro that nothing defines.
    macro TEXT NOT NULL,                      -- The macro.
    hides TEXT NOT NULL,                      -- entry, launch or specialization.
    flag TEXT NOT NULL,                       -- The -D that would show it.
    evidence_id TEXT REFERENCES evidence (id) -- The hidden code.
);

CREATE TABLE external_names ( -- Names from the SDK or an absent submodule, treated as opaque.
    name TEXT NOT NULL -- The name as written.
);

CREATE TABLE specializations ( -- The catalog: library classes whose declaration was read, used or not.
    id TEXT PRIMARY KEY,                      -- The catalog item's ID.
    role TEXT NOT NULL,                       -- The member role that it can fill.
    symbol TEXT NOT NULL,                     -- Qualified name, without template arguments.
    head TEXT NOT NULL,                       -- The class head as written, with its argument pattern.
    is_specialization INTEGER NOT NULL,       -- 0 for a primary template or a plain class.
    condition TEXT NOT NULL,                  -- Its enable_if condition, if any.
    template_parameters TEXT NOT NULL,        -- JSON: its template parameters.
    evidence_id TEXT REFERENCES evidence (id) -- Its class or struct keyword.
);

CREATE TABLE specialization_params ( -- The Params fields that a catalog item declares.
    specialization_id TEXT NOT NULL REFERENCES specializations (id), -- The catalog item.
    position INTEGER NOT NULL,                -- Order of declaration, from 0.
    name TEXT NOT NULL,                       -- The field.
    type TEXT NOT NULL,                       -- Its type as written.
    evidence_id TEXT REFERENCES evidence (id) -- Its declaration.
);

CREATE TABLE entries ( -- Each __global__ entry.
    id TEXT PRIMARY KEY,                      -- The entry's ID.
    symbol TEXT NOT NULL,                     -- Qualified name.
    signature TEXT NOT NULL,                  -- Its signature, ready to copy; empty when skipped.
    template_parameters TEXT NOT NULL,        -- JSON: its template parameters.
    skipped_because TEXT,                     -- Why it is out of scope; NULL when it has candidates.
    evidence_id TEXT REFERENCES evidence (id) -- Its definition.
);

-- Assemblies

CREATE TABLE candidates ( -- One entry with one set of selected member definitions.
    id TEXT PRIMARY KEY,                            -- The entry's name and a tag that all its facts' IDs share.
    entry_id TEXT NOT NULL REFERENCES entries (id), -- Its entry.
    witness_id TEXT NOT NULL,                       -- Its witness, as named in relationships.
    witness_kind TEXT NOT NULL,                     -- example, unit_test, wrapper, entry or none.
    assembly_status TEXT NOT NULL,                  -- complete or partial.
    frontier TEXT NOT NULL,                         -- JSON: the files that the walk entered.
    evidence_ids TEXT NOT NULL                      -- Every line that its facts cite.
);

CREATE TABLE instantiations ( -- Each distinct template-argument list that is really launched.
    candidate_id TEXT NOT NULL REFERENCES candidates (id), -- The candidate.
    number INTEGER NOT NULL,                  -- Its number within the candidate, from 1.
    template_arguments TEXT NOT NULL,         -- JSON: the entry's template arguments.
    kernel_type TEXT NOT NULL,                -- The kernel class with its arguments.
    refused_evidence_id TEXT REFERENCES evidence (id), -- Where its own host code returns before the launch.
    evidence_ids TEXT NOT NULL,               -- The calls that lead to the launch.
    PRIMARY KEY (candidate_id, number)
);

CREATE TABLE subsets ( -- A set of instantiations for which some fact holds, when that is not all of them.
    id INTEGER PRIMARY KEY,                                -- The subset.
    candidate_id TEXT NOT NULL REFERENCES candidates (id), -- The candidate.
    numbers TEXT NOT NULL                                  -- JSON: the instantiations' numbers.
);

CREATE TABLE assembly_members ( -- The definition that fills each role of a candidate.
    id TEXT PRIMARY KEY,                                   -- The member's ID.
    candidate_id TEXT NOT NULL REFERENCES candidates (id), -- The candidate.
    role TEXT NOT NULL,                       -- Such as kernel_specialization or block_mmad.
    status TEXT NOT NULL,                     -- resolved, not_applicable, unknown or conflict.
    symbol TEXT NOT NULL,                     -- Qualified name; empty for an absent slot.
    specialization TEXT NOT NULL,             -- The definition's head as written.
    schedule_type TEXT NOT NULL,              -- For a policy, its schedule type.
    reason TEXT NOT NULL,                     -- Why it is not resolved.
    specialization_id TEXT REFERENCES specializations (id), -- The same definition in the catalog.
    evidence_id TEXT REFERENCES evidence (id),     -- The definition, or what shows its absence.
    used_evidence_id TEXT REFERENCES evidence (id) -- Where its owner builds or names it.
);

CREATE TABLE choices ( -- Why a member's definition was selected, for one concrete type.
    id INTEGER PRIMARY KEY,                                   -- The choice.
    candidate_id TEXT NOT NULL REFERENCES candidates (id),    -- The candidate.
    member_id TEXT NOT NULL REFERENCES assembly_members (id), -- The member.
    concrete_type TEXT NOT NULL,              -- The type with all its arguments.
    bindings TEXT NOT NULL,                   -- JSON: pairs of template parameter and argument.
    applies_when TEXT NOT NULL,               -- When it holds; empty for always.
    subset_id INTEGER REFERENCES subsets (id) -- The instantiations that it holds for; NULL for all.
);

CREATE TABLE rivals ( -- The other definitions of a member's template, and why each lost.
    candidate_id TEXT NOT NULL REFERENCES candidates (id),    -- The candidate.
    member_id TEXT NOT NULL REFERENCES assembly_members (id), -- The member.
    pattern TEXT NOT NULL,                      -- The rival's argument pattern.
    verdict TEXT NOT NULL,                      -- rejected, less_specialized, matches, ambiguous or undecided.
    reason TEXT NOT NULL,                       -- The condition that failed, or could not be decided.
    evidence_id TEXT REFERENCES evidence (id),        -- The rival's definition.
    reason_evidence_id TEXT REFERENCES evidence (id), -- The condition.
    choice_ids TEXT NOT NULL,                   -- The choices in which it lost this way.
    applies_when TEXT NOT NULL,                 -- When it holds; empty for always.
    subset_id INTEGER REFERENCES subsets (id)   -- The instantiations that it holds for; NULL for all.
);

CREATE TABLE structural_gaps ( -- The missing links that make an assembly partial.
    candidate_id TEXT NOT NULL REFERENCES candidates (id), -- The candidate.
    role TEXT NOT NULL,        -- The role whose link is missing.
    reason TEXT NOT NULL,      -- What is missing.
    evidence_ids TEXT NOT NULL -- Where.
);

CREATE TABLE calls ( -- The chain from the entry, through wrappers and the kernel, to members' methods.
    candidate_id TEXT NOT NULL REFERENCES candidates (id), -- The candidate.
    caller TEXT NOT NULL,                       -- The calling function.
    callee TEXT NOT NULL,                       -- The called function.
    callee_role TEXT,                           -- The role of the callee's class; NULL for a wrapper.
    caller_id TEXT NOT NULL,                    -- The caller's member or wrapper, as named in relationships.
    callee_id TEXT NOT NULL,                    -- The callee's member or wrapper.
    evidence_id TEXT REFERENCES evidence (id),        -- The call.
    callee_evidence_id TEXT REFERENCES evidence (id), -- The callee's definition.
    applies_when TEXT NOT NULL,                 -- When it holds; empty for always.
    subset_id INTEGER REFERENCES subsets (id)   -- The instantiations that it holds for; NULL for all.
);

CREATE TABLE relationships ( -- The edges between witnesses, members, wrappers and facts.
    id TEXT NOT NULL,                                      -- The relationship's ID.
    candidate_id TEXT NOT NULL REFERENCES candidates (id), -- The candidate.
    kind TEXT NOT NULL,                -- Such as same_entry, caller_callee or type_reference.
    left_id TEXT NOT NULL,             -- The object that the edge leaves.
    right_id TEXT NOT NULL,            -- The object that it reaches.
    observed_constraint TEXT NOT NULL, -- What the source shows between them.
    evidence_ids TEXT NOT NULL         -- Where.
);

-- Fields

CREATE TABLE params_fields ( -- Each leaf of a kernel's Params. A path repeats when its type varies.
    candidate_id TEXT NOT NULL REFERENCES candidates (id), -- The candidate.
    fact_id TEXT NOT NULL,                      -- The ID of the field fact in the export.
    field_path TEXT NOT NULL,                   -- From Params to the leaf, such as schParams.baseM.
    type TEXT NOT NULL,                         -- Its type.
    position INTEGER NOT NULL,                  -- Its order among the leaves.
    evidence_id TEXT REFERENCES evidence (id),  -- Its declaration.
    applies_when TEXT NOT NULL,                 -- When it holds; empty for always.
    subset_id INTEGER REFERENCES subsets (id)   -- The instantiations that it holds for; NULL for all.
);

CREATE TABLE mappings ( -- Each entry argument or tiling field that lands in a leaf.
    candidate_id TEXT NOT NULL REFERENCES candidates (id), -- The candidate.
    field_path TEXT NOT NULL,                   -- The leaf.
    source TEXT NOT NULL,                       -- The argument or tiling field, under the entry's own names.
    expression TEXT NOT NULL,                   -- The expression that carries it.
    evidence_id TEXT REFERENCES evidence (id),  -- The first step of the way.
    evidence_ids TEXT NOT NULL,                 -- Every step.
    applies_when TEXT NOT NULL,                 -- When it holds; empty for always.
    subset_id INTEGER REFERENCES subsets (id)   -- The instantiations that it holds for; NULL for all.
);

CREATE TABLE observed_values ( -- Values seen in a leaf: observations, never a legal domain.
    candidate_id TEXT NOT NULL REFERENCES candidates (id), -- The candidate.
    field_path TEXT NOT NULL,                   -- The leaf.
    value TEXT NOT NULL,                        -- The value.
    origin TEXT NOT NULL,                       -- passed, member_default, zeroed, uninitialized, launch or computed.
    evidence_id TEXT REFERENCES evidence (id),  -- Where it is given.
    applies_when TEXT NOT NULL,                 -- When it holds; empty for always.
    subset_id INTEGER REFERENCES subsets (id)   -- The instantiations that it holds for; NULL for all.
);

CREATE TABLE consumers ( -- Each read of a leaf.
    candidate_id TEXT NOT NULL REFERENCES candidates (id), -- The candidate.
    field_path TEXT NOT NULL,                   -- The leaf.
    symbol TEXT NOT NULL,                       -- The function that reads it.
    direct INTEGER NOT NULL,                    -- 1 through Params; 0 through a member that holds the value.
    dead_member TEXT NOT NULL,                  -- The member that it is copied to, when nothing reads that member.
    evidence_id TEXT REFERENCES evidence (id),  -- The read.
    applies_when TEXT NOT NULL,                 -- When it holds; empty for always.
    subset_id INTEGER REFERENCES subsets (id)   -- The instantiations that it holds for; NULL for all.
);

CREATE TABLE field_uses ( -- What each leaf drives.
    candidate_id TEXT NOT NULL REFERENCES candidates (id), -- The candidate.
    field_path TEXT NOT NULL,                   -- The leaf.
    drives TEXT NOT NULL,                       -- Such as tile, tail, core_split, offset or loop_bound.
    expression TEXT NOT NULL,                   -- The expression.
    unit TEXT,                                  -- The unit that this use settles, if any.
    evidence_id TEXT REFERENCES evidence (id),  -- The use.
    applies_when TEXT NOT NULL,                 -- When it holds; empty for always.
    subset_id INTEGER REFERENCES subsets (id)   -- The instantiations that it holds for; NULL for all.
);

CREATE TABLE observations ( -- What the source limits or rejects.
    candidate_id TEXT NOT NULL REFERENCES candidates (id), -- The candidate.
    id TEXT NOT NULL,                           -- The observation's ID.
    classification TEXT NOT NULL,               -- observed_limit or explicit_rejection.
    kind TEXT NOT NULL,                         -- Such as static_assert, early_return, mask or capacity.
    statement TEXT NOT NULL,                    -- The limit in words.
    predicate TEXT NOT NULL,                    -- What must hold, as C++ over Params paths.
    shape_predicate TEXT NOT NULL,              -- The same over m, n, k and batch, when it involves nothing else.
    field_paths TEXT NOT NULL,                  -- JSON: the leaves that it constrains.
    evidence_id TEXT REFERENCES evidence (id),  -- The limit.
    applies_when TEXT NOT NULL,                 -- When it holds; empty for always.
    subset_id INTEGER REFERENCES subsets (id)   -- The instantiations that it holds for; NULL for all.
);

CREATE TABLE tilings ( -- Each TilingData struct that an entry receives.
    candidate_id TEXT NOT NULL REFERENCES candidates (id), -- The candidate.
    id TEXT PRIMARY KEY,                        -- The tiling fact's ID.
    type TEXT NOT NULL,                         -- The struct.
    variable TEXT NOT NULL,                     -- The entry's own name for it.
    size INTEGER,                               -- Its size in bytes; NULL when undecided.
    host_entry TEXT,                            -- The host tiling entry's signature; NULL when not provided.
    evidence_id TEXT REFERENCES evidence (id),      -- The struct's definition.
    host_evidence_id TEXT REFERENCES evidence (id), -- The host tiling entry.
    applies_when TEXT NOT NULL,                 -- When it holds; empty for always.
    subset_id INTEGER REFERENCES subsets (id)   -- The instantiations that it holds for; NULL for all.
);

CREATE TABLE tiling_fields ( -- The fields of each TilingData struct, in order.
    candidate_id TEXT NOT NULL REFERENCES candidates (id), -- The candidate.
    tiling_id TEXT NOT NULL REFERENCES tilings (id),       -- The struct.
    name TEXT NOT NULL,                         -- Dotted name within the struct.
    type TEXT NOT NULL,                         -- Its type.
    byte_offset INTEGER,                        -- Its offset; NULL when undecided.
    default_value TEXT,                         -- Its default member initializer, if any.
    destinations TEXT NOT NULL,                 -- JSON: Params paths, "launch" or "entry"; empty for nowhere.
    evidence_id TEXT REFERENCES evidence (id),  -- Its declaration.
    host_evidence_ids TEXT NOT NULL             -- Where the host assigns it.
);

CREATE TABLE doc_notes ( -- Pages under docs/ that describe, or contradict, something in use.
    candidate_id TEXT NOT NULL REFERENCES candidates (id), -- The candidate.
    id TEXT NOT NULL,                           -- The doc fact's ID.
    subject TEXT NOT NULL,                      -- A Params path, or a member's symbol.
    statement TEXT NOT NULL,                    -- What the page says.
    evidence_id TEXT REFERENCES evidence (id),  -- The page.
    contradicts_evidence_id TEXT REFERENCES evidence (id), -- The source that says otherwise.
    applies_when TEXT NOT NULL,                 -- When it holds; empty for always.
    subset_id INTEGER REFERENCES subsets (id)   -- The instantiations that it holds for; NULL for all.
);

-- Data movement

CREATE TABLE api_calls ( -- Each Tensor API call that an instantiation reaches.
    candidate_id TEXT NOT NULL REFERENCES candidates (id), -- The candidate.
    id TEXT NOT NULL,                           -- The API fact's ID.
    caller TEXT NOT NULL,                       -- The calling function.
    api TEXT NOT NULL,                          -- The API, such as Copy or Mmad.
    operation TEXT NOT NULL,                    -- The atom's operation, as the source names it.
    arguments TEXT NOT NULL,                    -- Its arguments.
    effect TEXT NOT NULL,                       -- Such as "GM -> L1".
    status TEXT NOT NULL,                       -- routed, rejected or unknown.
    routing TEXT NOT NULL,                      -- The routing specialization's head and the routine that it names.
    reason TEXT NOT NULL,                       -- Why it is not routed.
    evidence_id TEXT REFERENCES evidence (id),          -- The call.
    overload_evidence_id TEXT REFERENCES evidence (id), -- The overload.
    routing_evidence_id TEXT REFERENCES evidence (id),  -- The routing specialization.
    applies_when TEXT NOT NULL,                 -- When it holds; empty for always.
    subset_id INTEGER REFERENCES subsets (id)   -- The instantiations that it holds for; NULL for all.
);

CREATE TABLE tensors ( -- Each tensor in global memory.
    candidate_id TEXT NOT NULL REFERENCES candidates (id), -- The candidate.
    id TEXT NOT NULL,                           -- The tensor fact's ID.
    role TEXT NOT NULL,                         -- Such as a, b, c, bias, scale_a or workspace.
    field_path TEXT NOT NULL,                   -- The leaf that holds its address.
    dtype TEXT NOT NULL,                        -- Logical dtype.
    shape TEXT NOT NULL,                        -- Logical shape.
    layout TEXT NOT NULL,                       -- Layout in global memory.
    storage TEXT NOT NULL,                      -- Physical dtype and on-chip layouts.
    packing TEXT NOT NULL,                      -- Packing, padding and alignment.
    offsets TEXT NOT NULL,                      -- Its offsets, with their units.
    route TEXT NOT NULL,                        -- JSON: the memories that it passes, in order.
    direction TEXT NOT NULL,                    -- input, output, input_output or unknown.
    lifecycle TEXT NOT NULL,                    -- For an output: final or partial, and why.
    evidence_ids TEXT NOT NULL,                 -- Where.
    applies_when TEXT NOT NULL,                 -- When it holds; empty for always.
    subset_id INTEGER REFERENCES subsets (id)   -- The instantiations that it holds for; NULL for all.
);

CREATE TABLE buffers ( -- Each L1, L0 and UB buffer.
    candidate_id TEXT NOT NULL REFERENCES candidates (id), -- The candidate.
    id TEXT NOT NULL,                           -- The buffer fact's ID.
    location TEXT NOT NULL,                     -- The memory.
    holds TEXT NOT NULL,                        -- What it holds.
    byte_offset TEXT NOT NULL,                  -- Its offset, as an expression.
    size TEXT NOT NULL,                         -- Its size, as an expression.
    slots TEXT NOT NULL,                        -- How many slots rotate.
    capacity TEXT NOT NULL,                     -- The memory's capacity.
    evidence_id TEXT REFERENCES evidence (id),  -- Where it is placed.
    applies_when TEXT NOT NULL,                 -- When it holds; empty for always.
    subset_id INTEGER REFERENCES subsets (id)   -- The instantiations that it holds for; NULL for all.
);

CREATE TABLE abi_elements ( -- The launch ABI: parameters, grid, task type, tiling and workspace.
    candidate_id TEXT NOT NULL REFERENCES candidates (id), -- The candidate.
    id TEXT NOT NULL,                           -- The ABI fact's ID.
    kind TEXT NOT NULL,                         -- parameter, grid, task_type, tiling or workspace.
    name TEXT NOT NULL,                         -- Its name.
    position INTEGER,                           -- For a parameter, its place in the signature.
    type TEXT NOT NULL,                         -- Its type.
    launch_argument TEXT NOT NULL,              -- What the launch passes.
    device_use TEXT NOT NULL,                   -- What the device does with it.
    direction TEXT NOT NULL,                    -- Whether it is read or written.
    null_meaning TEXT NOT NULL,                 -- What a null pointer means.
    evidence_id TEXT REFERENCES evidence (id),  -- Its declaration.
    evidence_ids TEXT NOT NULL,                 -- That, and its other places.
    applies_when TEXT NOT NULL,                 -- When it holds; empty for always.
    subset_id INTEGER REFERENCES subsets (id)   -- The instantiations that it holds for; NULL for all.
);

CREATE TABLE sync_events ( -- Each wait, signal and barrier.
    candidate_id TEXT NOT NULL REFERENCES candidates (id), -- The candidate.
    id TEXT NOT NULL,                           -- The sync fact's ID.
    core TEXT NOT NULL,                         -- AIC or AIV.
    operation TEXT NOT NULL,                    -- The call, such as SetFlag.
    pipe TEXT NOT NULL,                         -- The pipe or event.
    flag TEXT NOT NULL,                         -- The flag.
    symbol TEXT NOT NULL,                       -- The function that holds it.
    evidence_id TEXT REFERENCES evidence (id),  -- The call.
    applies_when TEXT NOT NULL,                 -- When it holds; empty for always.
    subset_id INTEGER REFERENCES subsets (id)   -- The instantiations that it holds for; NULL for all.
);

CREATE TABLE traits ( -- What an instantiation's code does. An axis with no row is undecided.
    candidate_id TEXT NOT NULL REFERENCES candidates (id), -- The candidate.
    axis TEXT NOT NULL,                         -- Such as topology, numeric, dtype.a, layout.b or epilogue.
    value TEXT NOT NULL,                        -- A value that it meets.
    condition TEXT NOT NULL,                    -- The run-time condition that selects the value, if any.
    evidence_ids TEXT NOT NULL,                 -- The code that shows it.
    applies_when TEXT NOT NULL,                 -- When it holds; empty for always.
    subset_id INTEGER REFERENCES subsets (id)   -- The instantiations that it holds for; NULL for all.
);

CREATE TABLE unknowns ( -- What the walk could not decide.
    candidate_id TEXT NOT NULL REFERENCES candidates (id), -- The candidate.
    question_kind TEXT NOT NULL,                -- The standard question that it leaves open.
    reason TEXT NOT NULL,                       -- What is missing.
    field_path TEXT NOT NULL,                   -- The leaf that it concerns, if one.
    evidence_ids TEXT NOT NULL,                 -- Where.
    applies_when TEXT NOT NULL,                 -- When it holds; empty for always.
    subset_id INTEGER REFERENCES subsets (id)   -- The instantiations that it holds for; NULL for all.
);

-- The inquiry

CREATE TABLE discoveries ( -- Each candidate against each partition, each catalog item and each skipped entry.
    id TEXT PRIMARY KEY,                      -- The discovery's ID.
    kind TEXT NOT NULL,                       -- candidate, catalog, skipped_entry, or none for an empty search.
    object_id TEXT,                           -- The candidate, catalog item or entry.
    partition_id TEXT,                        -- The brief's partition, if any.
    result TEXT NOT NULL,                     -- found, not_found or unknown.
    seed TEXT NOT NULL,                       -- The entry or class that it starts from.
    coverage TEXT NOT NULL,                   -- out_of_scope, indexed or deep.
    observations TEXT NOT NULL,               -- JSON: what applies, in sentences.
    comparisons TEXT NOT NULL,                -- JSON: the axes on which instantiations differ or are undecided.
    matching_instantiations TEXT NOT NULL,    -- JSON: the numbers of those that meet the whole partition.
    applies_when TEXT NOT NULL,               -- When it is met; empty for always.
    evidence_ids TEXT NOT NULL                -- The code that decides it.
);

CREATE TABLE evaluations ( -- Each candidate that goes deep, once for each partition that it goes deep for.
    id TEXT PRIMARY KEY,                                   -- The evaluation's ID.
    candidate_id TEXT NOT NULL REFERENCES candidates (id), -- The candidate.
    discovery_id TEXT NOT NULL REFERENCES discoveries (id), -- How it compares with the partition.
    partition_id TEXT,                 -- The partition; NULL in a survey.
    source TEXT NOT NULL,              -- Why it goes deep: survey, partition, matmul_part, expansion and so on.
    object_readiness TEXT NOT NULL,    -- blocked, unknown, partial or ready.
    readiness_reason TEXT NOT NULL,    -- Why it is not ready.
    requirement_ids TEXT NOT NULL,     -- The requirements that it serves.
    constraint_ids TEXT NOT NULL       -- The brief's hard constraints that bear on it.
);

CREATE TABLE subjects ( -- Evidence subjects: the extra operands, prologues and epilogues asked for.
    id TEXT PRIMARY KEY,           -- The subject's ID.
    kind TEXT NOT NULL,            -- dataflow, physical_mapping, api, abi, sync or constraint.
    axis TEXT NOT NULL,            -- extra_operand, prologue, epilogue or routing.
    value TEXT NOT NULL,           -- What was asked for.
    result TEXT NOT NULL,          -- found, not_found or unknown.
    coverage TEXT NOT NULL,        -- out_of_scope, indexed or deep.
    partition_ids TEXT NOT NULL,   -- The partitions that ask for it.
    requirement_ids TEXT NOT NULL, -- Their requirements.
    frontier TEXT NOT NULL         -- JSON: the files that hold it, or that were searched.
);

CREATE TABLE sightings ( -- Where the source has a subject. A sighting joins nothing to another assembly.
    subject_id TEXT NOT NULL REFERENCES subjects (id),     -- The subject.
    candidate_id TEXT NOT NULL REFERENCES candidates (id), -- The candidate whose code has it.
    applies_when TEXT NOT NULL,        -- When it holds; empty for always.
    evidence_ids TEXT NOT NULL,        -- The code that shows it.
    traced_evidence_ids TEXT NOT NULL  -- The candidate's facts that cite one of these are exported for the subject.
);

CREATE TABLE unresolved_facts ( -- What stays open, one row for each open question.
    id TEXT PRIMARY KEY,           -- The unresolved fact's ID.
    object_id TEXT NOT NULL,       -- The candidate or subject that it concerns.
    question TEXT NOT NULL,        -- The question.
    why_unresolved TEXT NOT NULL,  -- What is missing, in short.
    status TEXT NOT NULL,          -- unknown or conflict.
    missing TEXT NOT NULL,         -- JSON: each missing thing, with its fields, scope and evidence.
    frontier TEXT NOT NULL,        -- JSON: the files that were searched.
    requirement_ids TEXT NOT NULL, -- The requirements that it affects.
    evidence_ids TEXT NOT NULL     -- The places to read.
);

CREATE TABLE questions ( -- Each question, ending in evidence, an unresolved fact, or both.
    id TEXT PRIMARY KEY,                          -- The question's ID.
    kind TEXT NOT NULL,                           -- A standard kind, or how it derives from the brief.
    question TEXT NOT NULL,                       -- The question.
    candidate_id TEXT REFERENCES candidates (id), -- The candidate that it is asked of, if one.
    partition_ids TEXT NOT NULL,                  -- The partitions that it serves.
    requirement_ids TEXT NOT NULL,                -- The requirements that it serves.
    evidence_ids TEXT NOT NULL,                   -- The evidence for what is answered.
    unresolved_fact_id TEXT REFERENCES unresolved_facts (id) -- What is left open; NULL when closed.
);

CREATE TABLE supplied_answers ( -- Statements from the answers file. They change no status.
    target_id TEXT NOT NULL,                    -- The question or unresolved fact that the file names.
    question_id TEXT REFERENCES questions (id), -- That question; NULL when the report has no such ID.
    statement TEXT NOT NULL,                    -- The statement.
    author TEXT NOT NULL,                       -- Who supplied it, if said.
    quotes_verified INTEGER NOT NULL,           -- 1 when it has citations and every quote is on its line.
    citations TEXT NOT NULL                     -- JSON: each citation, with the result of its check.
);

-- Views that need no joins

CREATE VIEW assemblies ( -- One row for each candidate, with its resolved members.
    candidate_id,    -- The candidate.
    entry,           -- Its entry.
    assembly_status, -- complete or partial.
    witness_kind,    -- example, unit_test, wrapper, entry or none.
    instantiations,  -- How many template-argument lists are launched.
    kernel,          -- The kernel class.
    policy,          -- The dispatch policy.
    block_mmad,      -- The BlockMmad class.
    scheduler,       -- The scheduler.
    epilogue,        -- The epilogue, if any.
    prologue,        -- The prologue, if any.
    path,            -- The entry's file.
    line             -- The entry's line.
) AS
SELECT c.id, n.symbol, c.assembly_status, c.witness_kind,
    (SELECT count(*) FROM instantiations AS i WHERE i.candidate_id = c.id),
    group_concat(m.symbol, ', ') FILTER (WHERE m.role = 'kernel_specialization'),
    group_concat(m.symbol, ', ') FILTER (WHERE m.role = 'policy_and_specialization'),
    group_concat(m.symbol, ', ') FILTER (WHERE m.role = 'block_mmad'),
    group_concat(m.symbol, ', ') FILTER (WHERE m.role = 'block_scheduler'),
    group_concat(m.symbol, ', ') FILTER (WHERE m.role = 'optional_epilogue'),
    group_concat(m.symbol, ', ') FILTER (WHERE m.role = 'optional_prologue'),
    e.path, e.line
FROM candidates AS c
JOIN entries AS n ON n.id = c.entry_id
LEFT JOIN evidence AS e ON e.id = n.evidence_id
LEFT JOIN assembly_members AS m ON m.candidate_id = c.id AND m.status = 'resolved'
GROUP BY c.id;

CREATE VIEW members ( -- One row for each member of each candidate.
    candidate_id,   -- The candidate.
    entry,          -- Its entry.
    role,           -- The member's role.
    status,         -- resolved, not_applicable, unknown or conflict.
    symbol,         -- The class.
    specialization, -- The definition's head as written.
    reason,         -- Why it is not resolved.
    path,           -- The definition's file.
    line,           -- The definition's line.
    evidence_id     -- That line's ID.
) AS
SELECT m.candidate_id, n.symbol, m.role, m.status, m.symbol, m.specialization, m.reason, e.path, e.line, e.id
FROM assembly_members AS m
JOIN candidates AS c ON c.id = m.candidate_id
JOIN entries AS n ON n.id = c.entry_id
LEFT JOIN evidence AS e ON e.id = m.evidence_id;

CREATE VIEW field_flows ( -- One row for each source, leaf and reader, within the same instantiations.
    candidate_id, -- The candidate.
    source,       -- The argument or tiling field; NULL when nothing maps to the leaf.
    field_path,   -- The Params leaf.
    consumer,     -- The function that reads it; NULL when no read was found.
    direct,       -- 1 for a read through Params; 0 for a later use.
    mapped_when,  -- When the source lands there; empty for always.
    read_when,    -- When it is read; empty for always.
    path,         -- The read's file.
    line,         -- The read's line.
    quoted_text,  -- That line.
    evidence_id   -- That line's ID.
) AS
SELECT f.candidate_id, m.source, f.field_path, r.symbol, r.direct, m.applies_when, r.applies_when,
    e.path, e.line, e.quoted_text, e.id
FROM (SELECT DISTINCT candidate_id, field_path FROM params_fields) AS f
LEFT JOIN mappings AS m ON m.candidate_id = f.candidate_id AND m.field_path = f.field_path
LEFT JOIN consumers AS r ON r.candidate_id = f.candidate_id AND r.field_path = f.field_path
    AND (m.subset_id IS NULL OR r.subset_id IS NULL OR m.subset_id = r.subset_id OR EXISTS (
        SELECT 1 FROM subsets AS a, json_each(a.numbers) AS i, subsets AS b, json_each(b.numbers) AS j
        WHERE a.id = m.subset_id AND b.id = r.subset_id AND i.value = j.value))
LEFT JOIN evidence AS e ON e.id = r.evidence_id;

CREATE VIEW routes ( -- One row for each Tensor API call and the routing that it reaches.
    candidate_id, -- The candidate.
    caller,       -- The calling function.
    api,          -- The API.
    operation,    -- The atom's operation.
    effect,       -- Such as "GM -> L1".
    status,       -- routed, rejected or unknown.
    routing,      -- The routing specialization and its routine.
    reason,       -- Why it is not routed.
    applies_when, -- When it holds; empty for always.
    path,         -- The call's file.
    line,         -- The call's line.
    routing_path, -- The routing specialization's file.
    routing_line  -- The routing specialization's line.
) AS
SELECT a.candidate_id, a.caller, a.api, a.operation, a.effect, a.status, a.routing, a.reason, a.applies_when,
    e.path, e.line, r.path, r.line
FROM api_calls AS a
LEFT JOIN evidence AS e ON e.id = a.evidence_id
LEFT JOIN evidence AS r ON r.id = a.routing_evidence_id;

CREATE VIEW limits ( -- One row for each limit or rejection.
    candidate_id,   -- The candidate.
    classification, -- observed_limit or explicit_rejection.
    kind,           -- Such as static_assert, early_return, mask or capacity.
    statement,      -- The limit in words.
    predicate,      -- What must hold.
    field_paths,    -- JSON: the leaves that it constrains.
    applies_when,   -- When it holds; empty for always.
    path,           -- Its file.
    line,           -- Its line.
    evidence_id     -- That line's ID.
) AS
SELECT o.candidate_id, o.classification, o.kind, o.statement, o.predicate, o.field_paths, o.applies_when,
    e.path, e.line, e.id
FROM observations AS o
LEFT JOIN evidence AS e ON e.id = o.evidence_id;

CREATE VIEW gaps ( -- One row for each missing link and each thing that leaves a question open.
    object_id, -- The candidate or subject.
    kind,      -- structural, or the kind of the open question.
    about,     -- The member role, or the fields concerned.
    reason,    -- What is missing.
    path,      -- The first place to read.
    line       -- Its line.
) AS
SELECT g.candidate_id, 'structural', g.role, g.reason, e.path, e.line
FROM structural_gaps AS g
LEFT JOIN evidence AS e ON e.id = json_extract(g.evidence_ids, '$[0]')
UNION ALL
SELECT u.object_id, q.kind, (SELECT group_concat(value, ', ') FROM json_each(m.value, '$.field_paths')),
    json_extract(m.value, '$.reason'), e.path, e.line
FROM unresolved_facts AS u
JOIN (SELECT unresolved_fact_id, min(kind) AS kind FROM questions GROUP BY 1) AS q ON q.unresolved_fact_id = u.id
JOIN json_each(u.missing) AS m
LEFT JOIN evidence AS e ON e.id = json_extract(m.value, '$.source_refs[0]');

CREATE VIEW type_references ( -- One row for each member that its owner names or builds.
    candidate_id, -- The candidate.
    owner,        -- The entry or class that names it.
    role,         -- The member's role.
    symbol,       -- The member's class.
    path,         -- The file that names it.
    line          -- The line that names it.
) AS
SELECT r.candidate_id, o.symbol, m.role, m.symbol, e.path, e.line
FROM relationships AS r
JOIN assembly_members AS o ON o.id = r.left_id
JOIN assembly_members AS m ON m.id = r.right_id AND m.status = 'resolved'
LEFT JOIN evidence AS e ON e.id = m.used_evidence_id
WHERE r.kind = 'type_reference';

CREATE VIRTUAL TABLE search USING fts5 ( -- Full-text search: SELECT * FROM search('baseM').
    id UNINDEXED,   -- The evidence ID.
    path UNINDEXED, -- The file.
    line UNINDEXED, -- The line.
    quoted_text,    -- The cited line.
    statement,      -- What it was cited for: a symbol, a field path or a limit.
    content="evidence"
);
