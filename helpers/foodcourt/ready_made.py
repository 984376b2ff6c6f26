"""The food court on each stack, ready to run: template builders, and the stacks that lesson 51 compares."""

import uuid
from typing import Any

from foodcourt import catalog
from foodcourt.cloud.bundle import kitchen_files
from foodcourt.cloud.stacks import load_template
from foodcourt.json_values import Json
from foodcourt.kitchen import Kitchen
from foodcourt.paths import DATA

INSTRUCTION = "You work at a food court's counter. Ask the stalls for every price and order."
GROUP = "stalls"
SKILLS = {"read-menu": "menu.py", "quote-price": "price.py", "take-order": "order.py"}
# One kitchen for both stalls, so that level 3 has three tools, as levels 1 and 2 do. It is new for each call,
# as a skill's must be: a warm Lambda would keep its stock from one order to the next.
HANDLER = """
import json
from foodcourt.kitchen import Kitchen

def cook(function, arguments):
    try:
        if isinstance(arguments.get("quantity"), str):
            arguments["quantity"] = int(arguments["quantity"])
        return Kitchen().run(function, arguments)
    except ValueError as error:
        return {"error": str(error)}

def handler(event, context):
    custom = getattr(context.client_context, "custom", None) or {}
    if tool := custom.get("bedrockAgentCoreToolName"):
        return cook(tool.partition("___")[2], event)
    values = {each["name"]: each["value"] for each in event.get("parameters", [])}
    tray = {"responseBody": {"TEXT": {"body": json.dumps(cook(event["function"], values))}}}
    ticket = {"actionGroup": event["actionGroup"], "function": event["function"]}
    return {"messageVersion": "1.0", "response": {**ticket, "functionResponse": tray}}
"""
# The default Lambdas accept any tool call, for trying out where calls go.
OBLIGING_HANDLER = """
def handler(event, context):
    tray = {"responseBody": {"TEXT": {"body": "Done."}}}
    response = {"actionGroup": event["actionGroup"], "function": event["function"], "functionResponse": tray}
    return {"messageVersion": "1.0", "response": response}
"""
OBLIGING_CODE = {"ZipFile": "def handler(event, context): return 'Done.'"}


def kitchen_tools(kitchen: Kitchen | None = None) -> list[Any]:
    """With no `kitchen`, each call finds a new one with its full stock."""
    from strands import tool

    @tool
    def get_menu(stall: str) -> Json:
        """List the dishes that a stall sells, with their prices.

        Args:
            stall: The stall's name, such as udon or ramen.
        """
        return (kitchen or Kitchen()).get_menu(stall)

    @tool
    def calculate_price(dish: str, quantity: int) -> Json:
        """Work out the total price of some bowls of one dish, without ordering."""
        return (kitchen or Kitchen()).calculate_price(dish, quantity)

    @tool
    def place_order(dish: str, quantity: int) -> Json:
        """Order some bowls of one dish from the kitchen."""
        return (kitchen or Kitchen()).place_order(dish, quantity)

    return [get_menu, calculate_price, place_order]


def template_for_model(name: str, model_id: str, **parameters: str) -> Json:
    return load_template(name, ModelId=model_id, BaseModelId=catalog.split_profile(model_id)[1], **parameters)


def kitchen_function(stall: str, code: Json | str, **properties: str) -> Json:
    """A stall's Lambda. `code` is a handler's source, or what `upload` gave."""
    kitchen = {
        "Runtime": "python3.13",
        "Code": {"ZipFile": code} if isinstance(code, str) else dict(code),
        "Handler": "index.handler" if isinstance(code, str) or "ZipFile" in code else "handler.handler",
        "Environment": {"Variables": {"STALL": stall}},
        "Role": {"Fn::GetAtt": ["KitchenRole", "Arn"]},
        "LoggingConfig": {"LogGroup": {"Ref": "KitchenLog"}},
    }
    return {"Type": "AWS::Lambda::Function", "Properties": {**kitchen, **properties}}


def agent_template(stalls: dict[str, list[Any]], code: Json | str = OBLIGING_HANDLER) -> Json:
    """Lesson 31's template, with these functions for each stall. Each Lambda is named after its stall."""
    model_id = catalog.model_id("classic")
    template = template_for_model("agent_roles", model_id)
    resources, groups = template["Resources"], []
    for stall, functions in stalls.items():
        permit = {
            "FunctionName": {"Ref": f"{stall}Kitchen"},
            "Action": "lambda:InvokeFunction",
            "Principal": "bedrock.amazonaws.com",
            "SourceAccount": {"Ref": "AWS::AccountId"},
            "SourceArn": {"Fn::GetAtt": ["Agent", "AgentArn"]},
        }
        resources[f"{stall}Kitchen"] = kitchen_function(stall, code, FunctionName=stall)
        resources[f"{stall}Permit"] = {"Type": "AWS::Lambda::Permission", "Properties": permit}
        executor = {"Lambda": {"Fn::GetAtt": [f"{stall}Kitchen", "Arn"]}}
        schema = {"Functions": functions}
        groups.append({"ActionGroupName": stall, "FunctionSchema": schema, "ActionGroupExecutor": executor})
    agent = {
        "AgentName": "counter",
        "FoundationModel": model_id,
        "Instruction": "You work at a food court's counter. Use the stalls' functions.",
        "AgentResourceRoleArn": {"Fn::GetAtt": ["AgentRole", "Arn"]},
        "ActionGroups": groups,
        "AutoPrepare": True,
    }
    resources["Agent"] = {"Type": "AWS::Bedrock::Agent", "Properties": agent}
    return {**template, "Outputs": {"AgentId": {"Value": {"Ref": "Agent"}}}}


def gateway_tool(name: str, description: str, **types: str) -> Json:
    """An entry for a target's tool schema, whose parameters are all required."""
    properties = {key: {"Type": kind} for key, kind in types.items()}
    schema = {"Properties": properties, "Required": list(types)} if types else {}
    return {"Name": name, "Description": description, "InputSchema": {"Type": "object", **schema}}


def harness_template(stalls: dict[str, list[Any]], code: Json = OBLIGING_CODE, *, name: str = "counter") -> Json:
    """A stall for each list of tools. `code` is what `upload` gave, or inline. The stack's output is `HarnessArn`."""
    names = {"GatewayName": name, "HarnessName": name.replace("-", "_")}
    template = template_for_model("agentcore", catalog.model_id("converse"), **names)
    for stall, tools in stalls.items():
        template["Resources"] |= _stall(stall, tools, code)
    return template


def _stall(stall: str, tools: list[Any], code: Json) -> Json:
    arn = {"Fn::GetAtt": [f"{stall}Kitchen", "Arn"]}
    may_call = {"Effect": "Allow", "Action": "lambda:InvokeFunction", "Resource": arn}
    permit = {
        "PolicyName": f"call-{stall}",
        "Roles": [{"Ref": "GatewayRole"}],
        "PolicyDocument": {"Version": "2012-10-17", "Statement": [may_call]},
    }
    target = {
        "GatewayIdentifier": {"Ref": "Gateway"},
        "Name": stall,
        "TargetConfiguration": {"Mcp": {"Lambda": {"LambdaArn": arn, "ToolSchema": {"InlinePayload": tools}}}},
        "CredentialProviderConfigurations": [{"CredentialProviderType": "GATEWAY_IAM_ROLE"}],
    }
    return {
        f"{stall}Kitchen": kitchen_function(stall, code),
        f"{stall}Permit": {"Type": "AWS::IAM::Policy", "Properties": permit},
        f"{stall}Target": {
            "Type": "AWS::BedrockAgentCore::GatewayTarget",
            "DependsOn": f"{stall}Permit",
            "Properties": target,
        },
    }


def ask_harness(client: Any, harness_arn: str, order: str, **overrides: Any) -> list[Json]:
    """The events of one order, in a new session unless `runtimeSessionId` is given."""
    request = {"runtimeSessionId": str(uuid.uuid4()), "messages": [{"role": "user", "content": [{"text": order}]}]}
    return list(client.invoke_harness(harnessArn=harness_arn, **{**request, **overrides})["stream"])


def _tool_schemas() -> list[tuple[Json, Json]]:
    """Each tool's name and description, and its parameters, spelt as CloudFormation wants. All are required."""
    schemas = []
    for spec in (tool.tool_spec for tool in kitchen_tools()):
        fields = spec["inputSchema"]["json"]["properties"]
        parameters = {key: {"Type": each["type"], "Description": each["description"]} for key, each in fields.items()}
        schemas.append(({"Name": spec["name"], "Description": spec["description"]}, parameters))
    return schemas


def action_group_stack(name: str, code: Json) -> Json:
    """Lesson 31's template. `code` is what `upload` gave, and the output is `AgentId`."""
    functions = [
        {**heading, "Parameters": {key: {**each, "Required": True} for key, each in parameters.items()}}
        for heading, parameters in _tool_schemas()
    ]
    template = agent_template({GROUP: functions}, code)
    # CloudFormation then chooses a name that no classmate has.
    del template["Resources"][f"{GROUP}Kitchen"]["Properties"]["FunctionName"]
    template["Resources"]["Agent"]["Properties"].update(AgentName=name, Instruction=INSTRUCTION)
    return template


def agentcore_stack(name: str, code: Json) -> Json:
    """Lesson 34's template. The output is `HarnessArn`."""
    tools = [
        {**heading, "InputSchema": {"Type": "object", "Properties": parameters, "Required": list(parameters)}}
        for heading, parameters in _tool_schemas()
    ]
    template = harness_template({GROUP: tools}, code, name=name)
    template["Parameters"]["Instruction"]["Default"] = INSTRUCTION
    return template


def skill_files() -> dict[str, str]:
    """A skill for each tool, by path under the skills folder. Each carries the kitchen that the Lambdas run."""
    kitchen, files = kitchen_files(), {}
    for skill, script in SKILLS.items():
        for name in ("SKILL.md", f"scripts/{script}"):
            files[f"{skill}/{name}"] = (DATA / "skills" / skill / name).read_bytes()
        files |= {f"{skill}/scripts/{name}": content for name, content in kitchen.items()}
    return {path: content.decode("utf-8-sig") for path, content in files.items()}
