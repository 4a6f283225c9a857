"""Tables, arrays and files: values that go to a store, and cross an edge as a reference."""
