"""Commands that write records: init, new, cite, pin and import."""
