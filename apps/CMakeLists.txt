add_library(command_line STATIC command_line.cpp)
target_link_libraries(command_line PUBLIC divfree::divfree PRIVATE CLI11::CLI11)

foreach(program project_divfree)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE command_line)
  install(TARGETS ${program})
endforeach()
