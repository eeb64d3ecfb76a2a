"""Tables, LIBSVM files and saved models."""
