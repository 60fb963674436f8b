/** What is installed or generated, and so belongs to neither the code nor the tests. */
export const isInstalled = (path: string): boolean =>
  /(^|\/)(node_modules|site-packages|\.venv|__pycache__|\.pytest_cache|\.[tn]ox|\.git)\//.test(path);
