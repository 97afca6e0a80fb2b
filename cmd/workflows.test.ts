// Validates the workflows and the Action with GitHub's own parser.
import { readdirSync, readFileSync } from 'node:fs'
import { convertWorkflowTemplate, NoOperationTraceWriter, parseWorkflow } from '@actions/workflow-parser'
import { parseAction } from '@actions/workflow-parser/actions/action-parser'
import { expect, test } from 'vitest'

const WORKFLOW_DIRECTORY = '.github/workflows'
const readNamedFile = (name) => ({ name, content: readFileSync(name, 'utf8') })
const listErrorMessages = ({ errors }) => errors.getErrors().map(({ message }) => message)

async function validateWorkflow(file) {
  const { context, value } = parseWorkflow(file, new NoOperationTraceWriter())
  if (value) await convertWorkflowTemplate(context, value)
  return listErrorMessages(context)
}

test.each(readdirSync(WORKFLOW_DIRECTORY))('%s is a valid workflow', async (name) => {
  const file = readNamedFile(`${WORKFLOW_DIRECTORY}/${name}`)
  expect(await validateWorkflow(file)).toEqual([])
  expect(await validateWorkflow({ name, content: file.content.replace('runs-on', 'run-on') })).not.toEqual([])
})

test('action.yml is a valid action', () => {
  expect(listErrorMessages(parseAction(readNamedFile('action.yml'), new NoOperationTraceWriter()).context)).toEqual([])
})
