from kinesic.cli.main import main

main()
