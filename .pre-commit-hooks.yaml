- id: dagwire-gen
  name: dagwire gen
  description: Write the twins of your Dag classes. With `args [--check]`, only report stale ones.
  entry: dagwire gen
  language: python
  # A deleted file can orphan a twin, and a base class can change a twin in another file.
  always_run: true
  pass_filenames: false
