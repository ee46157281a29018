from gda.cli.main import main

main(prog_name="gda")
