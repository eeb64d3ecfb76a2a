site_name: svmnum
site_description: Support vector machines from formula to optimum, with nothing taken on trust
strict: true
exclude_docs: hooks/
hooks: [docs/hooks/generate.py]
watch: [derivations, svmnum]
validation: {anchors: warn, omitted_files: warn, unrecognized_links: warn}

theme:
  name: material
  font: false
  features: [navigation.sections, navigation.footer, content.code.copy]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default, primary: blue grey, toggle: {icon: material/weather-night, name: Dark}}
    - {media: "(prefers-color-scheme: dark)", scheme: slate, primary: blue grey, toggle: {icon: material/weather-sunny, name: Light}}
extra_css: [assets/formulas.css, assets/site.css]
extra_javascript: [assets/slider.js]

markdown_extensions:
  - attr_list
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true}

plugins:
  - search: {separator: '[\s\-_.,:;=()\[\]"`/“”]+'}
  - autorefs
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            separate_signature: true
            show_signature_annotations: true
            signature_crossrefs: true
            line_length: 68
            extensions: [docs/hooks/returns.py]
            show_bases: false
            merge_init_into_class: true
            members_order: source
            docstring_section_style: list
            filters: ["!^_"]

nav:
  - Getting started: index.md
  - The derivation:
      - The margin: lecture/margin.md
      - The soft margin and the hinge: lecture/soft-margin.md
      - Duals and KKT: lecture/duals.md
      - Support vectors: lecture/support-vectors.md
      - Other losses: lecture/losses.md
      - Subgradients: lecture/subgradients.md
      - Kernels: lecture/kernels.md
      - A gallery of variants: lecture/gallery.md
      - Pitfalls: lecture/pitfalls.md
      - A worked example: lecture/example.md
  - Manual:
      - Check your derivation: checking.md
      - Check a document: documents.md
      - Reading LaTeX: latex.md
      - Notation: notation.md
      - Your own variant: variants.md
      - Matrices: matrices.md
      - Fit and predict: fitting.md
      - Exercises in fractions: exercises.md
      - Estimators and plots: estimators.md
      - Formulas as estimators: formula-estimators.md
      - Command line: command-line.md
      - Data and model files: files.md
      - API: api.md
  - Background:
      - Proved and optimal: trust.md
      - Performance: performance.md
      - Architecture: architecture.md
