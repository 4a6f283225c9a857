"""What runs inside a packed bundle. The layout of the file is in `dagwire_codegen.packing.layout`.

Until `PackedCatalogue.prepare` has unpacked the archives there is only the standard library, and
every import counts: a parse is over in a few milliseconds.
"""
