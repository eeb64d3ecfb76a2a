"""The spellings that are read, each with the kind and the text of its token. Whatever is not here is refused."""

from __future__ import annotations

from derivations.language.latex.tokens import Gap
from derivations.language.phrases import by_spelling

VARIANTS = {f"var{name}": name for name in ("epsilon", "theta", "phi", "rho", "kappa", "Phi")}
ROW_COUNTS = ("n", "N", "m", "M", "l", "ell")

SIGNS = by_spelling(
    {
        ("SIGN", "+"): "+",
        ("SIGN", "-"): "- − – ‐",
        ("SIGN", "±"): r"\pm ±",
        ("TIMES", "·"): r"\cdot \cdotp \bullet \centerdot · ⋅ ∙ •",
        ("TIMES", "×"): r"\times ×",
        ("TIMES", "⊙"): r"\odot \circ ⊙ ∘",
        ("TIMES", "/"): r"/ \slash \div ÷ ∕ ⁄",
        ("STAR", "*"): r"* \ast \star ∗ ⋆",
        ("MARK", "T"): r"\top \intercal \T \transpose ⊤ ⊺",
        ("MARK", "′"): r"' \prime ′ ’",
        ("RELATION", "<="): r"\le \leq \leqslant \leqq ≤ ⩽ ≦",
        ("RELATION", ">="): r"\ge \geq \geqslant \geqq ≥ ⩾ ≧",
        ("RELATION", "<"): r"< \lt",
        ("RELATION", ">"): r"> \gt",
        ("RELATION", "=="): r"= \equiv \coloneqq \eqqcolon \coloneq \defeq \triangleq \doteq ≡ ≔ ≜",
        ("RELATION", "!="): r"\ne \neq ≠",
        ("RELATION", "⪰"): r"\succeq \succcurlyeq ⪰ ≽",
        ("RELATION", "⪯"): r"\preceq \preccurlyeq ⪯ ≼",
        ("RELATION", "in"): r"\in ∈",
        ("SETMINUS", ""): r"\setminus \backslash \smallsetminus ∖",
        ("DOTS", ""): r"\dots \ldots \cdots \dotsc \dotsb \dotso \hdots … ⋯",
        ("COMMA", ""): ",",
        ("SEMICOLON", ""): ";",
        ("COLON", ""): r": \colon",
        ("PERIOD", ""): ".",
        ("OPEN", "("): r"( \lparen \lgroup",
        ("CLOSE", ")"): r") \rparen \rgroup",
        ("OPEN", "["): r"[ \lbrack",
        ("CLOSE", "]"): r"] \rbrack",
        ("OPEN", "{"): r"\{ \lbrace",
        ("CLOSE", "}"): r"\} \rbrace",
        ("OPEN", "⟨"): r"\langle \lang ⟨ 〈 〈",
        ("CLOSE", "⟩"): r"\rangle \rang ⟩ 〉 〉",
        ("OPEN", "⟦"): r"\llbracket ⟦",
        ("CLOSE", "⟧"): r"\rrbracket ⟧",
        ("OPEN", "|"): r"\lvert",
        ("CLOSE", "|"): r"\rvert",
        ("OPEN", "‖"): r"\lVert",
        ("CLOSE", "‖"): r"\rVert",
        ("BAR", "|"): r"| \vert \mid ∣",
        ("BAR", "‖"): r"\| \Vert \parallel ‖ ∥",
        ("OPERATOR", "sum"): r"\sum ∑",
        ("OPERATOR", "min"): r"\min \inf",
        ("OPERATOR", "max"): r"\max \sup",
        ("GOAL", "min"): r"\argmin \minimize \minimise",
        ("GOAL", "max"): r"\argmax \maximize \maximise",
        ("ARG", ""): r"\arg",
        ("PARTIAL", "∂"): r"\partial ∂",
        ("PARTIAL", "∇"): r"\nabla \bigtriangledown \triangledown ∇",
        ("FUNCTION", "log"): r"\log \ln",
        ("FUNCTION", "exp"): r"\exp",
        ("FUNCTION", "sign"): r"\sign \sgn",
        ("FUNCTION", "diag"): r"\diag",
        ("SET", "R"): r"\R \Re \reals \RR ℝ",
        ("SET", "∞"): r"\infty ∞",
        ("TO", ""): r"\to \rightarrow \longrightarrow → ⟶",
        ("IMPLIES", ""): r"\Rightarrow \implies \Longrightarrow \therefore \leadsto \rightsquigarrow \Downarrow ⇒ ⟹ ∴",
        ("IFF", ""): r"\Leftrightarrow \iff \Longleftrightarrow \leftrightarrow \longleftrightarrow ⇔ ⟺",
        ("PROSE", ""): r"\because ∵",
        ("AND", "∧"): r"\land \wedge ∧",
        ("OR", ""): r"\lor \vee ∨",
        ("NOT", ""): r"\neg \lnot ¬",
        ("FORALL", ""): r"\forall ∀",
        ("EXISTS", ""): r"\exists ∃",
        ("ST", "subject to"): r"\st \subjectto",
    }
)
# As plain text has them, the longer first.
TYPED_SIGNS = by_spelling(
    {
        ("IFF", ""): "<==> <=>",
        ("IMPLIES", ""): "==> =>",
        ("TO", ""): "--> ->",
        ("RELATION", "<="): "<=",
        ("RELATION", ">="): ">=",
        ("RELATION", "=="): ":= =: ==",
        ("RELATION", "!="): "!=",
    }
)

# In mathematics, these would otherwise be products of letters.
SHORT_WORDS = frozenset(("is", "in", "of", "on", "to", "as", "we", "it", "iff"))

SPACES = {
    spelling: gap
    for gap, spellings in {
        Gap.NONE: r"\! \negthinspace \displaystyle \textstyle \scriptstyle \limits \nolimits \nonumber \notag \mathop "
        r"\mathrel \mathbin \mathord \mathclap \mathllap \mathrlap \smash \boxed \ensuremath \allowbreak \nobreak "
        r"\substack \middle \centering \noindent \mathstrut \scriptsize \LARGE \huge \Huge \displaybreak "
        r"\checkmark \blacksquare \square \Box \qed \qedhere \qedsymbol \IEEEyesnumber \IEEEnonumber ✓ ✔ ∎ □ ■ "
        r"\negmedspace \negthickspace \hss \scriptscriptstyle \tiny \smallskip \medskip \bigskip "
        r"\big \Big \bigg \Bigg \bigm \Bigm \biggm \Biggm \small \large \Large \normalsize \footnotesize \strut \it",
        Gap.THIN: r"\, \thinspace",
        Gap.MEDIUM: r"\; \: \> ~ \enspace \enskip \medspace \thickspace \space \nobreakspace",
        Gap.WIDE: r"\quad \qquad \hfill \hfil",
        Gap.CELL: "&",
        Gap.ROW: r"\\ \cr \newline $ \[ \] \( \)",
    }.items()
    for spelling in spellings.split()
}

LEFT = (r"\left", r"\bigl", r"\Bigl", r"\biggl", r"\Biggl", r"\mathopen", r"\mleft")
RIGHT = (r"\right", r"\bigr", r"\Bigr", r"\biggr", r"\Biggr", r"\mathclose", r"\mright")
_VECTOR_MARKS = (r"\vec", r"\overrightarrow", r"\underline")
BOLD = (r"\mathbf", r"\boldsymbol", r"\bm", r"\pmb", r"\mathbfit", r"\symbf", r"\bold", *_VECTOR_MARKS)
_TEXT_FONTS = ("tt", "sc", "rm", "normal", "it", "bf", "sf", "up")
UPRIGHT = (r"\mathrm", r"\mathtt", r"\mathsf", r"\operatorname")
TEXT = (r"\mbox", r"\hbox", r"\emph", r"\text", *(rf"\text{font}" for font in _TEXT_FONTS))
FRACTIONS = (r"\frac", r"\dfrac", r"\tfrac", r"\cfrac", r"\nicefrac", r"\sfrac")
ACCENTS = {r"\hat": "hat", r"\widehat": "hat", r"\bar": "bar", r"\overline": "bar", r"\tilde": "tilde"}
ACCENTS |= {r"\widetilde": "tilde", r"\check": "check", r"\mathcal": "cal", r"\mathscr": "cal", r"\mathfrak": "frak"}
COMBINING = {"\u0302": r"\hat", "\u0304": r"\bar", "\u0305": r"\bar", "\u0303": r"\tilde", "\u20d7": r"\vec"}

# Each environment, with the number of arguments that only set its columns.
ENVIRONMENTS = dict.fromkeys(("array", "subarray", "alignat", "alignedat", "IEEEeqnarray"), 1)
ENVIRONMENTS |= dict.fromkeys(("aligned", "align", "flalign", "split", "gather", "gathered", "multline"), 0)
ENVIRONMENTS |= dict.fromkeys(("equation", "eqnarray", "displaymath", "subequations", "matrix", "cases", "dcases"), 0)
ENVIRONMENTS |= dict.fromkeys(("document", "center", "math", "dmath", "multlined"), 0)
