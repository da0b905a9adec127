"""`qabandit recipes`"""

import json
from pathlib import Path
from typing import Annotated

import typer

from qabandit.cli.arguments import RecipeName
from qabandit.cli.plugins import Files

app = typer.Typer(rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def recipes(context: typer.Context) -> None:
    """List the shipped recipes, show or copy one, or print their schema."""
    if context.invoked_subcommand:
        return
    from qabandit.recipe.shipped import shipped_recipes, summary_of

    shipped = shipped_recipes()
    for name, path in shipped.items():
        print(f"{name:<{max(map(len, shipped))}}  {summary_of(path)}")


@app.command()
def show(recipe: RecipeName) -> None:
    """Print a recipe."""
    from qabandit.recipe.shipped import find_recipe

    typer.echo(find_recipe(recipe).read_bytes(), nl=False)


@app.command()
def copy(
    recipe: RecipeName,
    destination: Annotated[Path, typer.Argument(help="A new file, or a folder for it.")] = Path(),
) -> None:
    """Copy a recipe, to edit it."""
    from qabandit.core.errors import UserError
    from qabandit.recipe.shipped import find_recipe

    source = find_recipe(recipe)
    target = destination / source.name if destination.is_dir() else destination
    content = source.read_bytes()
    try:
        with target.open("xb") as file:
            file.write(content)
    except FileExistsError:
        raise UserError(f"{target} already exists. Name another file.") from None
    print(f"Copied to {target}.")


@app.command()
def schema(files: Files = None) -> None:
    """Print the recipe's JSON Schema, with the installed plugins, for an editor."""
    from qabandit.kit.schema import recipe_schema
    from qabandit.registry.discovery import Registry

    print(json.dumps(recipe_schema(Registry(files or [])), indent=2))
