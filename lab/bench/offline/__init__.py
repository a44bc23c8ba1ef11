"""The default agent: a few rules that speak the phase protocol, with no model and no network."""
