"""What the Glue jobs are made of. Glue gets this package as --extra-py-files."""
