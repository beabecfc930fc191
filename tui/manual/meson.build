generate_manual = find_program('generate.py')
man_folder = get_option('mandir') / 'man1'
data_folder = get_option('datadir')

manuals = [
  [oopscope, 'man', 'oopscope.1', man_folder],
  [oopscope, 'bash', 'oopscope', data_folder / 'bash-completion/completions'],
  [oopscope, 'zsh', '_oopscope', data_folder / 'zsh/site-functions'],
  [oopscope, 'fish', 'oopscope.fish', data_folder / 'fish/vendor_completions.d'],
]
if with_oopvm
  manuals += [[oopvm, 'man', 'oopvm.1', man_folder]]
endif

foreach manual : manuals
  custom_target(manual[2] + '-' + manual[1], output: manual[2], command: [generate_manual, manual[1], manual[0], '@OUTPUT@'],
    install: true, install_dir: manual[3])
endforeach
