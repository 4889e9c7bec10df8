"""Images, identities and the files of other tools."""
