site_name: separatrix
site_description: Naive Bayes and support vector machines that are fast, check their own answers and show their work
use_directory_urls: false
exclude_docs: |
  /hooks.py
  __pycache__/
hooks: [docs/hooks.py]
watch: [src]
extra_css: [style.css]

theme:
  name: material
  font: false  # Web fonts would need the network.
  features: [content.code.copy, navigation.tabs, navigation.footer, search.highlight, toc.integrate]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}  # The anchors that GitHub makes.

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            extensions: [docs/hooks.py:Doctests]
            docstring_style: null
            filters: ["!^_", "!^(record|base_array|to_matrix)$"]  # These three serve other packages, and are not public.
            inherited_members: true
            merge_init_into_class: true
            separate_signature: true
            line_length: 80
            show_bases: false
            show_labels: false
            show_root_heading: true
            show_root_full_path: false
            show_source: false

nav:
  - Contents: index.md
  - Guides:
      - getting-started.md
      - tables.md
      - tuning.md
      - decisions.md
      - text.md
      - svm.md
      - formulations.md
      - linear.md
      - kernels.md
      - naive-bayes.md
      - from-scikit-learn.md
      - from-libsvm.md
      - deployment.md
      - compiling.md
      - large-data.md
      - dask.md
      - gpu.md
  - Learning and teaching:
      - tutorial.md
      - worked-solutions.md
      - figures.md
      - playground.md
  - Reference:
      - commands.md
      - table-reference.md
      - text-reference.md
      - svm-reference.md
      - bayes-reference.md
      - tuning-reference.md
      - solve-reference.md
      - scikit-learn-reference.md
      - libsvm-reference.md
      - model-files.md
      - onnx.md
      - hardware-reference.md
      - limits.md
      - benchmarks.md
  - Python API:  # docs/hooks.py adds a page for each package.
      - All names: api.md
  - Internals:
      - engine.md
      - code.md
