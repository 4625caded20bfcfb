# Shell code that writes the HTML pages of the Doxyfile in `directory` to the `doc` output.
#
# The projects' own rules also make a PDF, which takes TeX, or use a theme that Sphinx downloads.
{ name, directory }:
''
  mkdir -p "$doc/share/doc/${name}"
  (
    cd ${directory}
    printf '%s\n' '@INCLUDE = Doxyfile' "OUTPUT_DIRECTORY = $doc/share/doc/${name}" 'HTML_OUTPUT = html' \
      GENERATE_{LATEX,RTF,XML}=NO GENERATE_TAGFILE= HTML_{HEADER,FOOTER,STYLESHEET,EXTRA_STYLESHEET}= |
      doxygen -
  )
''
