"""What tests in several folders share: small worlds, private servers, and ways to run the command."""
