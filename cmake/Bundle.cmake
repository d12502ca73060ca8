# Copies into `folder` what `library` needs and not every Linux has, with Debian's licence texts.
file(GET_RUNTIME_DEPENDENCIES LIBRARIES ${library} RESOLVED_DEPENDENCIES_VAR needed
     PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\\+\\+)\\.so")
foreach(path ${needed})
  get_filename_component(name ${path} NAME)
  file(REAL_PATH ${path} real)
  configure_file(${real} ${folder}/${name} COPYONLY)

  get_filename_component(real_name ${real} NAME)
  execute_process(COMMAND dpkg-query --search "*/${real_name}" OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^[^:]+" package "${owner}")
  if(package AND EXISTS /usr/share/doc/${package}/copyright)
    configure_file(/usr/share/doc/${package}/copyright ${folder}/licences/${package} COPYONLY)
  else()
    message(WARNING "The wheel has no licence text for ${name}; add it before you pass the wheel on")
  endif()
endforeach()
