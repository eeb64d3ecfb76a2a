"""The trusted core: normal form, obligations, axioms, rules and the call to z3. Tactics only choose among its rules."""
