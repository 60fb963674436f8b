import { assertGraderWorks, tasks } from '../../eval/grade';

describe('the grader of the evaluation task', () => {
  for (const task of tasks)
    it(`${task.name} fails it untouched and passes its solution`, () => assertGraderWorks(task));
});
