from coalcheck import main

main()
