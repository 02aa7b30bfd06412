"""The commands of the API: each wires readers, estimators and writers together."""
