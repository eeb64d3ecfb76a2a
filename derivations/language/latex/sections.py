"""Gives each piece of a problem its part: variable, definition, constraint, assumption or range."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from derivations.language.latex.layout import Aim, Passage, pieces, take_goal
from derivations.language.latex.lexicon import Definition, Lexicon, Sentence, Wording
from derivations.language.latex.names import Names, factors, letter_of, stem
from derivations.language.latex.ranges import (
    Ranges,
    bound_letters,
    count_of,
    index_letters,
    is_range,
    read_ranges,
    sides,
)
from derivations.language.latex.spreading import Parsed, about, both_stars, is_named, spread
from derivations.language.latex.syntax import Phrase, parse
from derivations.language.latex.tokens import Gap, Refusal, Token

_FREE = ("w", "b", "theta", "beta", "rho")  # in "w, b, ξ ≥ 0", nobody means these to be positive
_SECTIONS = {"ST": "constraints", "WHERE": "where", "GIVEN": "given"}


class Sections(Wording):
    """A problem in its parts, as syntax. `known` has the names that the caller's arguments mention."""

    def __init__(
        self,
        tokens: list[Token],
        over: Sequence[str],
        letters: Collection[str],
        known: Collection[str],
        lexicon: Lexicon,
    ) -> None:
        self.goal, self._start, parsed = _parsed(tokens)
        self.formulas = [self.goal.objective, *(node for _, node in parsed)]
        listing = list(self.goal.over.parts) if self.goal.over else []
        ranged = [node for piece, node in parsed if piece.follows("FORALL")]
        letters = {*letters, *lexicon.letters, *index_letters([*self.formulas, *lexicon.phrases], ranged)}
        super().__init__(Names([*self.formulas, *listing, *lexicon.phrases], letters, {*known, *over}), lexicon)
        self.listed: dict[str, Phrase] = {}
        self.title: Phrase | None = None
        self._defined_until = -1
        self._list_variables(listing)
        parsed = self._take_listing(parsed)
        self.variables = list(over or self.listed)
        self.objective = self._untitled(self.goal.objective)
        self._sort(self._lookups_apart(parsed))
        self._take_keys(tokens)
        self._refuse_idle_ranges()

    def _take_keys(self, tokens: list[Token]) -> None:
        for key in (token for token in tokens if token.kind == "KEY"):
            before = [clause for clause in self.clauses if clause.node.end <= key.start]
            if not before or before[-1].key is not None:
                raise Refusal(r"\mathtt is read only as the key of the constraint before it", key)
            before[-1].key = key.text[1:] if key.text[0] == "=" else int(key.text)

    def _refuse_idle_ranges(self) -> None:
        used = {letter for each in self.formulas for node in each.walk() for letter in self.names.letters_on(node)}
        for ranges in self.loose:
            if idle := [node for letter, node in ranges.letters.items() if letter not in (*used, "i", "j", "k")]:
                raise Refusal("this is given a range, but nothing has it as an index", idle[0])
            if ranges.guards and not any(ranges is each for clause in self.clauses for each in clause.ranges):
                raise Refusal("no constraint goes with this; write it after each that it holds for", ranges.guards[0])

    @property
    def mentioned(self) -> set[str]:
        return {name for formula in self.formulas for name in self.mentions(formula)}

    def _take_listing(self, parsed: list[Parsed]) -> list[Parsed]:
        """The variables after the word "over"."""
        others, listing, is_listing = [], [], False
        for piece, node in parsed:
            goes_on = is_listing and all(token.kind in ("COMMA", "AND") for token in piece.lead) and piece.gap < Gap.ROW
            is_listing = piece.follows("OVER") or (goes_on and bool(piece.lead))
            if is_listing:
                listing.append(node)
            else:
                others.append((piece, node))
        self._list_variables(listing)
        return others

    def _list_variables(self, parts: Sequence[Phrase]) -> None:
        """What stands under min: names, which may come with a set or a bound, and after a colon, constraints."""
        colon = next((place for place, part in enumerate(parts) if part.kind in ("COLON", "ST")), len(parts))
        self.clauses += [Sentence(part, "constraints") for part in parts[colon + 1 :] if part.kind != "COMMA"]
        bare: list[Phrase] = []
        for node in (part for part in parts[:colon] if part.kind not in ("COMMA", "SEMICOLON")):
            if not sides(node)[1]:
                bare += self._list(node)
            elif is_range(node, self.names):
                self.loose.append(read_ranges([node], self.names))
            else:
                self._list_condition(node, bare)
                bare = []

    def _list(self, subject: Phrase) -> list[Phrase]:
        members = list(self._members(subject))
        for member in members:
            self.listed.setdefault(self._variable(member), member)
        return members

    def _list_condition(self, node: Phrase, bare: list[Phrase]) -> None:
        """A set or a bound under min, which the `bare` names before it may share."""
        operands, signs = sides(node)
        subject = operands[len(operands) == 3 or operands[0].kind == "NUMBER"]
        is_listing = subject.base.kind in ("NAME", "WORD") or subject.matches("bracket", "()", "{}")
        members = self._list(subject) if is_listing else []
        if not is_listing or (signs == ["in"] and subject.kind == "bracket" and operands[1].kind == "product"):
            self.clauses.append(Sentence(node, "constraints"))
        elif signs == ["in"] and _is_space(operands[1]):
            self.clauses += [Sentence(node, "where")] * (members == [subject])
        else:
            bounded = (*_shares_bound(bare, members[0], node), *members)
            self.clauses += [Sentence(about(node, subject, each), "constraints") for each in bounded]

    def _members(self, node: Phrase) -> Iterator[Phrase]:
        """The names in (w, b), {w_k}, w_1, ..., w_K or ξ^(*)."""
        if node.base.matches("bracket", "()", "{}"):
            for script in node.scripts[:1]:
                upper = node.scripts[1].parts[0] if len(node.scripts) > 1 and node.scripts[1].parts else None
                self.loose.append(read_ranges(script.entries if script.parts else [script], self.names, upper))
            for entry in node.base.entries:
                yield from self._members(entry)
        elif node.kind == "through":
            first, last = node.parts
            if first.base.text != last.base.text or letter_of(first) != first.base.text + "1":
                raise Refusal("write the name of these variables once, without an index", node)
            yield first.base
        else:
            yield from both_stars(node)

    def _variable(self, node: Phrase) -> str:
        if node.base.kind not in ("NAME", "WORD") or (reference := self.names.reference(node)).rest:
            raise Refusal("only the names of variables are read here, with commas between them", node)
        return reference.name

    def _untitled(self, objective: Phrase) -> Phrase:
        """The objective without the J(w) = that names it."""
        operands, signs = sides(objective)
        if signs not in ([], ["=="]):
            raise Refusal(r"the objective compares; put \text{s.t.} before the constraints", objective.parts[1])
        self.title = operands[0] if signs else None
        for title in filter(None, (self.goal.title, operands[0] if signs else None)):
            head, *rest = factors(title.parts[0] if title.kind == "signed" else title)
            members = head.entries if head.matches("bracket", "()", "{}") else [head]
            is_call = not rest[1:] and all(part.matches("bracket", "()", "[]") for part in rest)
            for member in members:
                if not is_call or member.base.kind not in ("NAME", "WORD"):
                    raise Refusal("only a name, such as J(w), may stand before this = sign", title)
                name = self.names.reference(member).name
                elsewhere = any(name in self.mentions(formula) for formula in (operands[-1], *self.formulas[1:]))
                if elsewhere and (title is not self.goal.title or name not in self.variables):
                    raise Refusal(f"{name} names the objective, and is used elsewhere; make this a constraint", member)
        return operands[-1]

    def _lookups_apart(self, parsed: list[Parsed]) -> list[Parsed]:
        """In "cᵢ, k ∈ {1, ..., K}", gives the set to cᵢ too, which is no index."""
        result: list[Parsed] = []
        shared = None
        for piece, node in reversed(parsed):
            if not is_named(node):
                shared = node if sides(node)[1] == ["in"] and is_range(node, self.names) else None
            elif shared and node.scripts and not self.names.is_index(node):
                node = about(shared, shared.parts[0], node)
            shared = shared if piece.follows("COMMA") and not piece.follows("FORALL") else None
            result.append((piece, node))
        return result[::-1]

    def _sort(self, parsed: list[Parsed]) -> None:
        """Goes through the pieces in order, with the ranges in runs."""
        section, run = "constraints", list[Parsed]()
        listed: list[Parsed] = []
        ahead: list[tuple[int, Ranges]] = []
        for piece, node in parsed:
            previous = run[-1][0] if run else listed[-1][0] if listed else None
            if self._is_condition_of_range(piece, node, run) or (previous and picks_class(previous, piece, node)):
                if listed and not run:
                    self._add(listed, section, ahead)
                    listed = []
                section = "given" if piece.follows("GIVEN") else section
                run.append((piece, node))
                continue
            if run:
                ahead = self._attach(run, piece)
                run = []
            heading = next((token for token in reversed(piece.lead) if token.kind in _SECTIONS), None)
            goes_on = piece.follows("COMMA") or piece.follows("AND")
            if listed and (heading or not goes_on or piece.row != listed[-1][0].row):
                self._add(listed, section, ahead)
                listed = []
            section = _SECTIONS[heading.kind] if heading else self._unheaded(section, node, parsed[0][1])
            listed.append((piece, node))
        self._add(listed, section, ahead)
        if run:
            self._attach(run, None)

    def _unheaded(self, section: str, node: Phrase, first: Phrase) -> str:
        """What stands before the aim is as after "where", and constraints follow it."""
        if node.start < self._start:
            return "where"
        return "constraints" if section == "where" and first.start < self._start and not self.clauses else section

    def _is_condition_of_range(self, piece: Passage, node: Phrase, run: list[Parsed]) -> bool:
        is_label = sides(node)[0][0].base.matches("NAME", "y")
        if piece.follows("FORALL") and not is_range(node, self.names) and not is_label:
            raise Refusal(r"only an index can run; write \forall i, or for some rows \forall i: t_i = 1, say", node)
        if piece.follows("FORALL") or piece.follows("IF") or is_range(node, self.names):
            return True
        varies = self.mentions(node) & {*self.variables}
        if not run or piece.row != run[-1][0].row or varies or self._definition(node, "where"):
            return False
        if piece.follows("AND") or piece.follows("WHERE"):
            return self._narrows(piece, node, run)
        is_call = any(part.kind == "bracket" and part.text == "()" for part in node.walk())
        return (piece.follows("COLON") or piece.follows("ST")) and not is_call

    def _narrows(self, piece: Passage, node: Phrase, run: list[Parsed]) -> bool:
        """Whether a condition after "and" or "with" picks from the range before it."""
        ranged = {letter for _, each in run for letter in self.names.letters_in(each)}
        is_near = not piece.follows("COMMA") and piece.gap < Gap.WIDE and sides(node)[1] != ["in"]
        if not (is_near and set() < set(self.names.letters_in(node)) <= ranged):
            return False
        if not (run[-1][0].follows("IF", "if") or piece.follows("WHERE", "with") or "y" in self.mentions(node)):
            raise Refusal("write a colon before this if it picks some rows, and a comma if it holds for all", node)
        return True

    def _attach(self, run: list[Parsed], after: Passage | None) -> list[tuple[int, Ranges]]:
        """Gives a run of ranges to the constraints that it speaks of. Returns it, if those are still to come."""
        last_row = run[-1][0].row
        if later := next((place for place, (piece, _) in enumerate(run) if piece.row != run[0][0].row), 0):
            self._attach(run[:later], None)
            return self._attach(run[later:], after)
        ranges = read_ranges([node for _, node in run], self.names)
        self.loose.append(ranges)
        if ranges.guards and self._defined_until > max((clause.node.end for clause in self.clauses), default=-1):
            raise Refusal(r"a definition holds everywhere; write its cases with \begin{cases}", ranges.guards[0])
        in_row = [clause for clause in self.clauses if clause.row == last_row]
        if after and after.row == last_row and (after.follows("COLON") or (not in_row and not after.follows("WHERE"))):
            if in_row and ranges.guards:
                raise Refusal("start a new row with this, so that it is clear what it speaks of", run[0][1])
            return [(last_row, ranges)]
        if after and after.follows("COLON"):
            return [(after.row, ranges)]
        for clause in self._spoken_of(ranges, in_row):
            clause.ranges.append(ranges)
        return []

    def _spoken_of(self, ranges: Ranges, in_row: list[Sentence]) -> list[Sentence]:
        """The constraints before a range that it belongs to."""
        picked = self._picked(ranges)
        open_ = [each for each in self.clauses if not any(picked & old.letters.keys() for old in each.ranges)]
        last_ranged = max((place for place, clause in enumerate(in_row) if clause.ranges), default=-1)
        unguarded = [clause for clause in open_ if not any(each.guards for each in clause.ranges)]
        near = in_row[last_ranged + 1 :] if in_row else unguarded
        return self._guarded(ranges, near, open_) if ranges.guards else near

    def _picked(self, ranges: Ranges) -> set[str]:
        """The letters of which the guards leave only some values."""
        picked: set[str] = set()
        for guard in ranges.guards:
            bare = [letter_of(operand) for operand in sides(guard)[0] if self.names.is_index(operand)]
            picked.update(bare or self.names.letters_in(guard))
        return picked or set(ranges.letters)

    def _guarded(self, ranges: Ranges, near: list[Sentence], open_: list[Sentence]) -> list[Sentence]:
        picked, place = self._picked(ranges), ranges.guards[0]
        having = [clause for clause in near if not picked or picked <= set(self._free_letters(clause.node))]
        on_indices = all(is_range(guard, self.names) for guard in ranges.guards)
        others = (clause for clause in open_ if clause not in near and not clause.ranges)
        above = any(picked <= set(self._free_letters(clause.node)) for clause in others)
        if not having:
            raise Refusal("no constraint before this condition has its indices", place)
        if (on_indices and above) or (not on_indices and len(having) > 1):
            raise Refusal("it is not clear which constraints this holds for; give each its own row and range", place)
        return having

    def _free_letters(self, node: Phrase) -> list[str]:
        if node.kind != "product":
            own = [letter_of(node)] if self.names.is_index(node) else []
            return own or [letter for part in node.parts for letter in self._free_letters(part)]
        found, bound = [], set[str]()
        for factor in node.parts:
            if factor.base.kind == "OPERATOR":
                bound.update(bound_letters([part for script in factor.scripts[:1] for part in script.parts]))
            found += [letter for letter in self._free_letters(factor) if letter not in bound]
        return found

    def _add(self, listed: list[Parsed], section: str, ahead: list[tuple[int, Ranges]]) -> None:
        for piece, node in spread(listed):
            if found := self._definition(node, section):
                if self.definitions.setdefault(*found) is not found[1]:
                    raise Refusal(f"{found[0]} is defined twice", node)
                self._defined_until = node.end
            else:
                bound, ranges = self._without_dots(node)
                ranges += [each for row, each in ahead if row == piece.row]
                self.clauses += [Sentence(each, section, piece.row, list(ranges)) for each in both_stars(bound)]

    def _without_dots(self, node: Phrase) -> tuple[Phrase, list[Ranges]]:
        """ξ₁, ..., ξₙ ≥ 0 is ξᵢ ≥ 0 for i = 1, ..., n."""
        operands, signs = sides(node)
        dots = next((each for each in operands if each.kind == "through"), None)
        if not dots or "in" in signs or "i" not in self.names.letters or self.names.letters_in(node):
            return node, []
        first, last = dots.parts
        ends = [each.scripts[0] for each in dots.parts if is_named(each) and len(each.scripts) == 1]
        if [(end.kind, len(end.parts)) for end in ends] != [("SUB", 1)] * 2 or first.base.text != last.base.text:
            return node, []
        count = count_of(ends[0].parts[0], ends[1].parts[0])
        index = replace(count.place, kind="NAME", text="i", parts=())
        member = about(last, ends[1], replace(ends[1], parts=(index,)))
        return about(node, dots, member), [Ranges({"i": index}, [("i", count)])]

    def _definition(self, node: Phrase, section: str) -> tuple[str, Definition] | None:
        """After "where", a name that is no variable may be defined. A function may be defined anywhere."""
        operands, signs = sides(node)
        head, *rest = factors(operands[0])
        if set(signs) != {"=="} or head.base.kind not in ("NAME", "WORD") or section == "given":
            return None
        reference = self.names.reference(head)
        is_call = len(rest) == 1 and rest[0].matches("bracket", "()", "[]")
        if (rest and not is_call) or reference.rest or reference.name in (*self.variables, "x"):
            return None
        if reference.name == "y" and (reference.indices or not rest or not all(map(is_named, rest[0].entries))):
            return None
        is_function = is_call and rest[0].gap < Gap.THIN and not reference.indices
        if section != "where" and not (is_function and self._is_called(reference.name, node)):
            return None
        if len(operands) > 2:
            raise Refusal("a definition has one = sign; keep the side that is meant", node.parts[3])
        return reference.name, Definition(reference.indices, tuple(rest[0].entries) if rest else None, operands[1])

    def _is_called(self, name: str, definition: Phrase) -> bool:
        """Whether the name occurs elsewhere, and only before a bracket."""
        others = [node for formula in self.formulas if formula is not definition for node in formula.walk()]
        pairs = (pair for node in others for pair in zip(factors(node), factors(node)[1:], strict=False))
        calls = sum(head.base.text == name and after.base.kind == "bracket" for head, after in pairs)
        return name not in ("C", "lambda") and calls > 0


def _parsed(tokens: list[Token]) -> tuple[Aim, int, list[Parsed]]:
    """The aim, where it starts, and all other pieces."""
    found, trailing = pieces(tokens)
    if not found:
        raise Refusal("there is no formula here", tokens[0])
    goal, position = take_goal(found)
    leading = [token for token in found[0].lead if not (position and token.kind in ("GIVEN", "WHERE"))]
    if stray := [token for token in (*leading, *trailing) if token.kind not in ("COMMA", "PERIOD", "SEMICOLON", "KEY")]:
        raise Refusal("this stands outside the problem, which starts with min or max and ends in a formula", stray[0])
    parsed = [(piece, parse(piece.tokens)) for piece in found if piece is not found[position]]
    if goal.title and goal.head.kind == "GOAL" and all(is_named(node) for _, node in parsed[:position]):
        del parsed[:position]  # the rest of the title in ŵ, b̂ = argmin
    return goal, found[position].tokens[0].start, parsed


def _shares_bound(bare: list[Phrase], first: Phrase, bound: Phrase) -> list[Phrase]:
    """Which of the names before `first` its bound is meant for too."""
    twins = [each for each in bare if stem(each.base.text) == stem(first.base.text)]
    is_unclear = bare and not twins and first.base.text in _FREE
    if is_unclear or any(each not in twins and each.base.text not in _FREE for each in bare):
        raise Refusal("it is not clear which variables this bounds; write it among the constraints", bound)
    return twins


def _is_space(where: Phrase) -> bool:
    return where.base.kind in ("SET", "NAME") and [script.kind for script in where.scripts] in ([], ["SUP"])


def picks_class(before: Passage, piece: Passage, node: Phrase) -> bool:
    """Whether this is a yᵢ = 1 beside a constraint. Nobody assumes that of all rows."""
    operands, signs = sides(node.parts[0] if node.matches("bracket", "()") else node)
    is_beside = piece.row == before.row and not piece.follows("AND") and not piece.follows("GIVEN")
    is_label = operands[0].base.matches("NAME", "y") and bool(operands[0].scripts)
    is_number = all(part.kind == "NUMBER" or part.matches("signed", "+", "-") for part in operands[-1].walk())
    return is_beside and is_label and len(signs) == 1 and is_number
