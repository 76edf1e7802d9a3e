from orchive.cli import main

main()
