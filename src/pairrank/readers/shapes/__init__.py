"""Tables whose layout is known, as votes."""
