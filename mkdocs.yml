# ./dev docs builds this into build-docs/site/.
site_name: EAGLE
site_dir: build-docs/site
use_directory_urls: false  # so that the pages open from a folder, with no server
strict: true
exclude_docs: /tools/
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options: {filters: ["!^_"], inherited_members: true, merge_init_into_class: true, show_bases: false,
                    show_source: false, show_root_toc_entry: false, members_order: source}
hooks: [docs/tools/site_hooks.py]
validation: {omitted_files: warn, absolute_links: warn, unrecognized_links: warn, anchors: warn}

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}  # the anchors of plain Markdown

nav:
  - Home: index.md
  - gallery.md
  - Start:
      - coming-from.md
      - building.md
      - execution-model.md
      - choosing.md
  - Tutorials:
      - tutorials/cpu-or-gpu.md
      - tutorials/run-until-done.md
      - tutorials/pipelines.md
      - tutorials/odes.md
      - tutorials/capture-and-replay.md
      - tutorials/deploying.md
      - tutorials/python.md
      - tutorials/clusters.md
      - orbits.md
  - api.md
  - Guide:
      - bodies.md
      - data.md
      - maths.md
      - numbers.md
      - pipelines.md
      - filtering.md
      - reductions.md
      - ode.md
      - events.md
      - models.md
      - monte-carlo.md
      - records.md
      - plugins.md
      - command.md
      - streaming.md
      - clusters.md
      - python.md
      - python-kernels.md
      - python-outputs.md
      - gradients.md
      - python-results.md
      - host.md
      - cuda-graphs.md
      - muda.md
  - Formats:
      - tables.md
      - plugin-format.md
      - checkpoints.md
  - The project:
      - promises.md
      - changelog.md
      - performance.md
      - architecture.md
      - contributing.md
