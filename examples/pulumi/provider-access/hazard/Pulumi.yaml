name: provider-access
runtime: python
