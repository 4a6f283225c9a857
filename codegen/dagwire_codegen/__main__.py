from dagwire_codegen.cli import main

main(prog_name="dagwire")
