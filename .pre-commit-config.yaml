# Install with `python dev.py prek install`. The hooks run the real commands, in .venv.
repos:
  - repo: local
    hooks:
      - id: schema-sync
        name: dagwire schema sync
        entry: python3 dev.py dagwire schema sync
        language: system
        files: ^(schema/|generated/|codegen/dagwire_codegen/schema_sync/|requirements\.lock$)
        pass_filenames: false
      - id: gen-check
        name: dagwire gen --check
        entry: python3 dev.py dagwire gen --check
        language: system
        always_run: true
        pass_filenames: false
      - id: capabilities
        name: capability matrix
        entry: python3 dev.py python -m tools.capabilities
        language: system
        files: ^(capabilities\.yaml|docs/capabilities\.md|tools/capabilities\.py)$
        pass_filenames: false
