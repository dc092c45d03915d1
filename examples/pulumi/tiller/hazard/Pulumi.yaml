name: tiller
runtime: python
