"""The compiler passes that turn a town's parsed files into the tables that its kernel reads."""
