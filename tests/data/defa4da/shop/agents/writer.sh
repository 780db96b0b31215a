case ${1##*For you to answer} in
*"Round two"*) echo "Drafted again." ;;
*"Draft this"*) echo "Drafted." ;;
*"mend the roof"*) echo slate >roof.txt && echo new >gutter.txt && rm moss.txt && echo "The roof is mended." ;;
*"are you stuck"*) echo "out of nails" >&2 && exit 7 ;;
*) echo "Hello from the writer." ;;
esac
