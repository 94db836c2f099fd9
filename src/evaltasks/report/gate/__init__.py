"""The gate's verdict, in each of its formats."""
