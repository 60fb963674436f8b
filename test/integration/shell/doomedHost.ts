import { STUBBORN_TREE } from '../../support/shellCases';
import { openShell } from './support';

// Stands for an extension host that is killed while a command runs.
void openShell(process.argv[2]).then((shell) => shell.bash(STUBBORN_TREE));
