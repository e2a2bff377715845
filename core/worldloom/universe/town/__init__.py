"""The stages that compile a town, from parsed files to the tables that its kernel reads."""
