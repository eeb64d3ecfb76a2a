"""What the lecture asserts. In each topic, `TRUE` is proved and `FALSE` is refuted."""
