"""What a reply is. Live, batch and imported replies are all read here, before any judge sees them."""
