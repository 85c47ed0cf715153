"""What tracks say about a site."""
