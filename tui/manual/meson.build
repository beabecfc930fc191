help_text = files('help_text.py')

man_page = find_program('man_page.py')
foreach name, program : with_oopvm ? {'oopscope': oopscope, 'oopvm': oopvm} : {'oopscope': oopscope}
  custom_target(output: name + '.1', command: [man_page, program], capture: true, depend_files: help_text,
    install: true, install_dir: get_option('mandir') / 'man1')
endforeach

completions = find_program('completions.py')
foreach shell, path : {
  'bash': 'bash-completion/completions/oopscope',
  'zsh': 'zsh/site-functions/_oopscope',
  'fish': 'fish/vendor_completions.d/oopscope.fish',
}
  custom_target(shell + '-completions', output: import('fs').name(path), command: [completions, shell, oopscope],
    capture: true, depend_files: help_text, install: true, install_dir: get_option('datadir') / import('fs').parent(path))
endforeach
