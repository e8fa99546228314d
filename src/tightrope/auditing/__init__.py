"""What does a product refuse in the field? Its logs become a run, and its refusals topics."""
