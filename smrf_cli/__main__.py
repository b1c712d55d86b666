from smrf_cli.cli.main import main

main(prog_name="smrf")
