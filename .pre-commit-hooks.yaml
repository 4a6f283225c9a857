- id: dagwire-gen
  name: dagwire gen
  description: Write the twins of your Dag classes. With `args [--check]`, only report stale ones.
  entry: dagwire gen
  language: python
  # A deleted file can orphan a twin, and a base class can change a twin in another file.
  always_run: true
  pass_filenames: false

- id: dagwire-check
  name: dagwire check
  description: Find the mistakes in your Dags, dagwire's or Airflow's own.
  entry: dagwire check
  # It imports your Dags, so it needs your own environment, with its Airflow and providers.
  language: system
  # Warnings, and the note that Airflow is missing, would be hidden when the hook passes.
  verbose: true
  # A helper, a template file or a deleted file can break a Dag that did not change.
  always_run: true
  pass_filenames: false
